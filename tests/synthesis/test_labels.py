import numpy as np
import pytest

import gatekeeper
from gatekeeper.workflows.synthesize import synthesize
from tests.synthesis.tables import schema, survey

RNG = np.random.default_rng(1)
AREA = [f"{code:05d}" for code in RNG.choice(np.arange(1000, 9999), 600, replace=False)]
COLUMNS = {
    "zip": ([f"{1001 + k:05d}" for k in RNG.integers(0, 600, 1000)], r"01\d{3}"),
    "scattered": (RNG.choice(AREA, 1000), r"\d{5}|other"),
    "postcode": (
        [
            f"QX{k % 29 + 1} {k % 9 + 1}{'ABDE'[k % 4]}{'FGHJLNP'[k % 7]}"
            for k in RNG.integers(0, 10**6, 1000)
        ],
        r"QX\d\d? \d[A-Z]{2}",
    ),
    "extra": (
        [f'{{"hr": {RNG.integers(50, 99)}, "pain": {RNG.integers(20)}}}' for _ in range(1000)],
        r'\{"hr": \d\d, "pain": \d\d?\}',
    ),
    "job": (
        ["job" + "abcdefghij"[k % 10] * (k // 10 + 1) for k in RNG.zipf(1.3, 1000) % 300],
        r"job\w+|other",
    ),
}


def table(name):
    return survey(1000)[["age", "height", "weight", "smokes"]].assign(**{name: COLUMNS[name][0]})


@pytest.mark.parametrize("name", COLUMNS)
def test_labels_too_many_to_release_keep_their_form_and_pass(name):
    made = synthesize(table(name))
    assert made[name].str.fullmatch(COLUMNS[name][1]).all()
    assert gatekeeper.check(table(name), made).verdict == "pass"


@pytest.mark.parametrize("method", ["cart", "gaussian-copula"])
def test_a_large_release_does_not_show_whose_postcode_was_there(method):
    real = table("zip")
    counts = synthesize(real, method=method, rows=30_000)["zip"].value_counts()
    is_real = counts.index.isin(real["zip"])
    assert (~is_real).sum() > 90
    # A person adds a thirtieth to every code in their bin, and nothing more to their own.
    assert counts[~is_real].mean() > 0.8 * counts[is_real].mean()


def test_no_rare_word_is_written():
    real = table("job")
    counts = real["job"].value_counts()
    assert set(synthesize(real, rows=10_000)["job"]) == {*counts.index[counts >= 10], "other"}


def test_the_schemas_public_labels_stand_in_for_rare_ones():
    real = table("scattered")
    made = synthesize(real, rows=10_000, schema=schema(columns={"scattered": {"labels": AREA}}))
    assert made["scattered"].isin(AREA).all()
    unused = set(AREA) - set(real["scattered"])
    assert len(unused & set(made["scattered"])) > 0.9 * len(unused)
