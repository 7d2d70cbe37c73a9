"""Amounts that are written with a unit or a currency: 72.5 kg, $1,200.50, 12 %."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gatekeeper.data.inference.cells import numbers
from gatekeeper.data.inference.cells.precision import canonical, decimals_of
from gatekeeper.data.inference.cells.quantities import Quantities
from gatekeeper.data.inference.cells.raw import Cells
from gatekeeper.data.inference.cells.text import fold, places, texts
from gatekeeper.data.table import Floats, Form

SIGNS = "$€£¥%"  # that any number may carry
_CURRENCY = (
    r"[a-z]{0,2}[$€£¥₹₩₽₺₪₦]|usd|eur|gbp|chf|jpy|cny|cad|aud|nzd|sek|nok|dkk|pln|czk|huf|inr|brl"
    r"|zar|mxn|aed|sar|qar|sgd|hkd|ils|rub|ron|ngn|kes|egp|pkr|bdt|thb|idr|krw|twd|myr|zł|kč"
    r"|kr\.?|rs\.?|fr\.?"
)
_RAND_OR_RINGGIT = r"(?:r |rm)(?=[\d, ]+[.,]\d\d$)"  # and no diagnosis or room
_AMOUNT = re.compile(
    rf"(?i)[-−(]?(?P<before>(?:{_CURRENCY}|{_RAND_OR_RINGGIT}) ?)?(?:[<>]=? ?|[≤≥] ?)?[-+−]?"
    r"(?P<digits>[.,]?\d(?:[\d.,']|\s(?=\d{3}\b))*)"
    r"(?P<after>(?!e[-+]?\d)\s?[^\d\s.,:()+/-]\S{0,15}(?: [^\d\s]{1,8}[23]?)?"
    r"|\s10[\^*]\S{1,9}|\s?/[^\d\s]\S{0,9})?\)?"
).fullmatch
# Units that convert into one another, each with its size.
_FAMILIES: tuple[dict[str, float], ...] = (
    {"kg kgs": 1e3, "g": 1, "mg": 1e-3, "mcg ug μg": 1e-6, "ng": 1e-9, "lb lbs": 453.59237},
    {"°c": 9, "°f": 5},
    {"$ usd us$": 1},
    {"€ eur": 1},
    {"£ gbp": 1},
    {"l": 1, "dl": 0.1, "cl": 0.01, "ml cc": 1e-3},
    {"km": 1e3, "m": 1, "cm": 0.01, "mm": 1e-3, "in inch inches": 0.0254},
    {
        **{"s sec secs second seconds": 1, "min mins minute minutes": 60, "ms": 1e-3},
        **{"h hr hrs hour hours": 3600, "d day days": 86_400, "wk wks week weeks": 604_800},
        **{"mo month months": 2_629_800, "y yr yrs year years": 31_557_600},
    },
)
_ZEROS = {"°f": 32}
_SIZES = [{u: size for units, size in f.items() for u in units.split()} for f in _FAMILIES]
_IS_CURRENCY = re.compile(_CURRENCY).fullmatch
_NEARLY_ALL = 0.9
# Without a space before it, a word may be part of a code, as in 12B.
_JOINED = re.compile(rf".*[/°].*|[{SIGNS}]|{_CURRENCY}|mmhg|bpm|kcal|iu|meq|mmol|kpa|gy|hz")


@dataclass(frozen=True)
class UnitNotation:
    before: str
    after: str
    thousands: str = ""
    mark: str = "."
    decimals: int | None = None  # where the source always writes so many

    @property
    def unit(self) -> str:
        return (self.after or self.before).strip()

    def spell(self, values: Floats) -> list[str]:
        marks = {ord(","): self.thousands, ord("."): self.mark}
        digits = ",.15g" if self.decimals is None else f",.{self.decimals}f"
        return [
            "-" * (value < 0)
            + self.before
            + format(abs(value), digits).translate(marks)
            + self.after
            for value in values.tolist()
        ]


def unit_in(written: Sequence[str]) -> UnitNotation | None:
    """The unit of most amounts in this sample of a column, if nearly all others convert into it."""
    found = [amount for text in written if (amount := _AMOUNT(text))]
    affixes = Counter(
        (a["before"] or "", a["after"] or "") for a in found if a["before"] or a["after"]
    )
    if affixes.total() <= len(found) / 2:
        return None
    notation = UnitNotation(*affixes.most_common(1)[0][0])
    unit, factors = fold(notation.unit), _factors(notation)
    is_known = len(factors) > 2 or _JOINED.fullmatch(unit) or notation.after[:1].isspace()
    is_known = is_known or sum("." in a["digits"] for a in found) > len(found) / 2
    alike = sum(n for around, n in affixes.items() if fold(around[1] or around[0]) in factors)
    is_one = not (notation.before and notation.after) and alike >= _NEARLY_ALL * affixes.total()
    return notation if is_known and is_one else None


def _factors(notation: UnitNotation) -> dict[str, float]:
    """What a number is multiplied by, for each unit that it may come with."""
    unit = fold(notation.unit)
    if sizes := next((sizes for sizes in _SIZES if unit in sizes), None):
        return {other: size / sizes[unit] for other, size in sizes.items()}
    return dict.fromkeys((unit.removesuffix("s") or unit, unit.removesuffix("s") + "s"), 1.0)


def readings(
    cells: Cells, notation: UnitNotation, blanks: frozenset[str], mark: str | None = None
) -> list[Quantities]:
    """In the notation's unit. A bare number is taken to be in it, and another currency is not."""
    if cells.numbers is not None:
        return numbers.readings(cells, blanks)
    factors = _factors(notation)
    units = "|".join(map(re.escape, sorted(factors, key=len, reverse=True))).replace("\\ ", " ")
    parts = pc.extract_regex(
        cells.folded,
        rf"^(?P<sign>[-−(]?)(?:(?P<before>{units}) ?)?(?P<number>.*?[\d)]) ?(?P<after>{units})?$",
    )
    sign, before, number, after = (pc.struct_field(parts, at) for at in range(4))
    bare = pc.binary_join_element_wise(sign, number, pa.scalar("", number.type))
    foreign = "[" + "".join(sign for sign in SIGNS if sign not in factors) + "]"
    bare = pc.replace_substring_regex(pc.coalesce(bare, cells.folded), foreign, "¤")
    unit = pc.if_else(pc.equal(after, ""), before, after)
    which, target = places(unit, texts(factors)), _ZEROS.get(fold(notation.unit), 0)
    factor = cells.by_row(np.array([*factors.values(), 1])[which])
    zero = cells.by_row(np.array([*(_ZEROS.get(name, 0) for name in factors), target])[which])
    found = numbers.readings(Cells(bare.take(cells.at)), blanks, mark)
    if (factor == 1).all():
        return found
    return [
        replace(read, values=canonical((read.values - zero) * factor + target)) for read in found
    ]


def mixes_currencies(cells: Cells) -> bool:
    """Whether most cells are money, and too many to pass for slips are in a second currency."""
    amounts = filter(None, map(_AMOUNT, cells.sample))
    if not any(_IS_CURRENCY((a["before"] or a["after"] or "").strip()) for a in amounts):
        return False
    signs = pc.replace_substring_regex(cells.folded, r"[-−+(<>≤≥=]*\d[\d.,' )]*|^[-−(]| ", "")
    counts: Counter[str] = Counter()
    for found in pc.value_counts(signs.take(cells.at)).to_pylist():
        if _IS_CURRENCY(sign := found["values"] or ""):
            counts[min(_factors(UnitNotation(sign, "")))] += found["counts"]
    is_money = counts.total() > int((~cells.empty).sum()) / 2
    return is_money and max(counts.values()) < _NEARLY_ALL * counts.total()


def form_of(written: Sequence[str], notation: UnitNotation, read: Quantities) -> Form:
    """With the marks and the decimals that this sample of the source's cells shows."""
    mark = read.style or "."
    digits = [a["digits"].partition(mark) for text in written if (a := _AMOUNT(text))]
    thousands = next((found[0] for whole, *_ in digits if (found := re.search(r"\D", whole))), "")
    places = {len(fraction) for *_, fraction in digits}
    is_fixed = len(places) == 1 and (decimals_of(read.values) or 0) <= min(places)
    decimals = min(places) if is_fixed and decimals_of(read.values) is not None else None
    notation = replace(notation, thousands=thousands, mark=mark, decimals=decimals)
    return Form(notation=notation, unit=notation.unit)
