"""Add a few people's worth of noise to an estimate, and round it to match."""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist

from gatekeeper.model.measurement import Estimate, Unit
from gatekeeper.report.disclosure.noise import MOST, Noise
from gatekeeper.report.figure import FEWEST, rounded
from gatekeeper.stats.intervals import Z95

SMALLEST_P = 1e-6  # a smaller one is shown as 0, since its exponent would count people
_FINEST, _COARSEST = 1 / 10, 1 / MOST  # one person's worth, in standard errors
UNBOUNDED = (-math.inf, math.inf)


@dataclass(frozen=True)
class Perturbation:
    """For the figures about one table."""

    noise: Noise
    population: int
    is_protected: bool  # they were measured on protected tables

    def estimate(
        self, exact: Estimate, unit: Unit, limits: tuple[float, float] = UNBOUNDED
    ) -> Estimate:
        """Each number gets a draw of its own, or two of them would solve for it."""
        p_value = None if exact.p_value is None else self.p_value(exact.p_value)
        if unit is Unit.P_VALUE:
            usual = exact.reference and self.p_value(exact.reference)
            return Estimate(self.p_value(exact.value), reference=usual, p_value=p_value)
        if unit is Unit.COUNT and exact.people is None:
            return replace(exact, p_value=p_value)
        step = self.one_person(exact, unit)
        value = self._moved(exact.value, step, limits)
        reference = exact.reference
        if reference is not None and (unit is Unit.PEOPLE or reference != rounded(reference, 1)):
            # A round one is the method's own, such as 0.5.
            reference = self._moved(reference, min(step, abs(reference) / (2 * MOST)), limits)
        if unit is Unit.PEOPLE and exact.value:
            everyone = exact.out_of or math.inf
            is_all = exact.value == everyone
            value = everyone if is_all else max(min(value, everyone - FEWEST), FEWEST)
        low, high = (self._end(end, exact, value, step, limits) for end in (exact.low, exact.high))
        return replace(exact, value=value, low=low, high=high, reference=reference, p_value=p_value)

    def p_value(self, exact: float) -> float:
        if not 0 < exact < 1:
            return exact
        step = min(max(2 / math.sqrt(self.population), _FINEST), _COARSEST)
        z = NormalDist().inv_cdf(exact) + step * self.noise.people("p", exact)
        return rounded(p, 2) if (p := NormalDist().cdf(z)) >= SMALLEST_P else 0.0

    def one_person(self, exact: Estimate, unit: Unit) -> float:
        """About how far one person can move it, and no more than a quarter of a standard error.

        It is a power of two, so that another seed, with another interval, draws the same noise.
        """
        if unit is Unit.PEOPLE:
            return 1.0
        people = min(exact.out_of or self.population, self.population)
        step = max(abs(exact.value), 1) / people
        if error := _standard_error(exact):
            step = min(max(1 / people, _FINEST * error), _COARSEST * error)
        elif self.is_protected:
            step = min(step, abs(exact.value) / (2 * MOST))
        return step and 2.0 ** round(math.log2(step))

    def _moved(self, exact: float, step: float, limits: tuple[float, float]) -> float:
        """None stays none, and all stays all. Below 1e-12 is arithmetic's own noise."""
        exact = round(exact, 12) + 0.0
        if exact in (0, *limits) or not step:
            return exact
        value = exact + step * self.noise.people(exact, step)
        for beyond, limit in ((value < limits[0], limits[0]), (value > limits[1], limits[1])):
            value = 2 * limit - value if beyond else value
        return _within(_to_step(value, step), limits)

    def _end(
        self,
        end: float | None,
        exact: Estimate,
        value: float,
        step: float,
        limits: tuple[float, float],
    ) -> float | None:
        """It moves with the value. An interval's width follows from the count, so it varies too."""
        if end is None or end in limits:
            return end
        if not (error := _standard_error(exact)):
            return value
        stretch = min(step / error, _COARSEST) * self.noise.people("end", end, step) / 5
        moved = _to_step(value + (end - exact.value) * (1 + stretch), min(step, error / 2))
        return _within(max(moved, value) if end > exact.value else min(moved, value), limits)


def _standard_error(estimate: Estimate) -> float:
    """From the longer half of the interval, since the range may cut the other short."""
    ends = (end for end in (estimate.low, estimate.high) if end is not None)
    return max((round(abs(end - estimate.value), 12) for end in ends), default=0) / Z95


def _to_step(number: float, step: float) -> float:
    return round(number, -math.floor(math.log10(step))) + 0.0


def _within(number: float, limits: tuple[float, float]) -> float:
    return min(max(number, limits[0]), limits[1])
