"""The columns that people have, judged and synthesized as what they are."""

import numpy as np
import pandas as pd
import pytest

import gatekeeper

N = 1000


def people(seed, n=N, **columns):
    rng = np.random.default_rng(seed)
    age = rng.integers(18, 90, n)
    table = {"age": age, "sex": rng.choice([*"FM"], n), "weight": rng.normal(75, 13, n).round(1)}
    table["sbp"] = (100 + age / 2 + rng.normal(0, 14, n)).round()
    return pd.DataFrame(table | {name: make(rng) for name, make in columns.items()})


def failures(real, release):
    result = gatekeeper.check(real, release)
    assert result.verdict != "inconclusive"
    return {rule for rule, outcome in result.outcomes.items() if outcome == "fail"}


def timed(seed, hour=13, days=1):
    def arrival(rng):
        moments = pd.to_datetime(rng.normal(hour * 3600, 7200, N).round(), unit="s")
        return moments.strftime("%H:%M:%S")

    def stay(rng):
        return pd.to_timedelta(rng.gamma(2, 2000 * days, N).round(), "min")

    return people(seed, arrival=arrival, stay=stay)


def test_times_of_day_and_durations():
    real = timed(1)
    for moved in (timed(2, hour=1), timed(2, days=10)):
        assert "distributions" in failures(real, moved)
    made = gatekeeper.synthesize(real)
    assert min(made.arrival.nunique(), made.stay.nunique()) > 500
    assert made.arrival.str.fullmatch(r"[0-2]\d:[0-5]\d:[0-5]\d").all()
    assert (made.stay.dt.total_seconds() % 60 == 0).all()
    assert not failures(real, made)


def test_worded_results_among_numbers():
    def results(positive):
        def make(rng):
            words = rng.choice(["positive", "negative"], N, p=[positive, 1 - positive])
            return np.where(rng.random(N) < 0.25, words, rng.normal(90, 30, N).round(1).astype(str))

        return make

    real = people(1, value=results(0.15))
    assert failures(real, people(2, value=results(1))) == {"blanks"}
    made = gatekeeper.synthesize(real)
    assert made.value.isin(["positive", "negative"]).mean() == pytest.approx(0.25, abs=0.05)
    assert not failures(real, made)


def test_very_small_numbers():
    made = gatekeeper.synthesize(people(1, p=lambda rng: 10.0 ** -rng.uniform(0, 200, N)))
    assert made.p.between(1e-200, 1e-30).mean() == pytest.approx(0.85, abs=0.05)


def postcodes(rng):
    parts = rng.integers(1, 30, N), rng.integers(1, 9, N), *rng.choice([*"ABDEFGHJL"], (2, N))
    return ["QX{} {}{}{}".format(*code) for code in zip(*parts, strict=True)]


def test_postcodes_are_shared_by_chance_but_not_all_of_them():
    real = people(1, postcode=postcodes)
    assert not failures(real, people(2, postcode=postcodes))
    assert failures(real, people(2).assign(postcode=real.postcode))
    made = gatekeeper.synthesize(real)
    assert made.postcode.str.fullmatch(r"QX\d+ \d[A-Z]{2}").mean() > 0.95
    assert not failures(real, made)


def test_a_given_name_is_shared_by_chance():
    def word(number):
        return "".join(np.random.default_rng(number).choice([*"abdeiklmnorstu"], 7)).title()

    def named(seed):
        return people(
            seed,
            250,
            name_first=lambda rng: [*map(word, rng.integers(0, 15_000, 250))],
            name_last=lambda rng: [word(seed * 10**5 + n) for n in range(250)],
        )

    real, unseen = named(1), named(2)
    assert unseen.name_first.isin(real.name_first).any()
    assert not failures(real, unseen)


@pytest.mark.parametrize(
    "label",
    [
        lambda rng: f"{1001 + 3 * rng.integers(600):05}",
        lambda rng: f'{{"hr": {int(rng.normal(75, 12))}, "pain": {rng.integers(20)}}}',
    ],
    ids=["zip", "json"],
)
def test_our_release_of_very_many_labels_passes(label):
    real = people(1, extra=lambda rng: [label(rng) for _ in range(N)])
    assert not failures(real, gatekeeper.synthesize(real))
