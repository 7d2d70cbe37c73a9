import os

import numpy as np
import pandas as pd
import pytest

from gatekeeper.errors import InputError
from gatekeeper.workflows.synthesize import synthesize
from tests.synthesis.tables import schema, survey

METHODS = ["cart", "cart-classic", "marginals", "gaussian-copula"]


@pytest.fixture
def source(tmp_path):
    real = survey(300).assign(
        patient_id=[f"SYN-{n:03}" for n in range(1, 301)],
        row=range(1, 301),
        note=[f"Seen on ward {n}, where the patient spoke of neighbour {n}." for n in range(300)],
        smokes=lambda frame: frame["smokes"].replace("YES", "=cmd()"),
        alive=["TRUE", "FALSE"] * 150,
    )
    real.to_csv(tmp_path / "real.csv", index=False, date_format="%d/%m/%Y")
    return tmp_path / "real.csv"


def as_text(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def test_the_file_is_written_like_the_source(cli, source):
    assert cli("synthesize", source, "--output", "made.csv", "--rows", 500).exit_code == 0
    real, made = as_text(source), as_text("made.csv")
    assert (list(made), len(made)) == (list(real), 500)
    assert set(made["band"]) == {"Young", "Middle", "Old"}
    assert set(made["alive"]) == {"TRUE", "FALSE"}
    assert set(made["smokes"]) == {"NO", "'=cmd()"}
    assert made["age"].str.fullmatch(r"\d+").all()
    assert made["weight"].str.fullmatch(r"\d+(\.\d)?").all()
    assert made["seen"].str.fullmatch(r"\d\d/\d\d/\d{4}").all()


def test_identifiers_are_fresh_and_free_text_is_blank(source):
    real, made = pd.read_csv(source), synthesize(source, method="cart-classic")
    assert made["note"].isna().all()
    for name in ("patient_id", "row"):
        assert made[name].is_unique
        assert not {*made[name].astype(str).str.lower()} & {*real[name].astype(str).str.lower()}


@pytest.mark.parametrize("method", METHODS)
def test_one_seed_gives_one_file(cli, source, tmp_path, method):
    for name, seed in (("a.csv", 1), ("b.csv", 1), ("c.csv", 2)):
        cli("synthesize", source, "--method", method, "--output", name, "--seed", seed)
    a, b, c = ((tmp_path / f"{name}.csv").read_bytes() for name in "abc")
    assert a == b != c


def test_it_never_overwrites(cli, source):
    before = source.read_bytes()
    run = cli("synthesize", source, "--output", source)
    assert (run.exit_code, source.read_bytes()) == (2, before)
    assert "never overwritten" in run.stderr


def test_set_goes_over_the_schemas_settings_key_by_key(cli, source, tmp_path):
    (tmp_path / "s.toml").write_text('[synthesis.cart.methods]\nband = "sample"\nweight = "sample"')
    cli(
        "synthesize",
        source,
        "--schema",
        "s.toml",
        "--set",
        "methods.band=tree",
        "--output",
        "m.csv",
    )
    made = pd.read_csv("m.csv")
    assert ((made["band"] == "Old") == (made["age"] >= 65)).mean() > 0.95
    assert abs(made["weight"].corr(made["height"])) < 0.2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--method", "crat"], "Did you mean 'cart'"),
        (["--rows", "0"], "whole number from 1"),
        (["--rows", "1000000000000"], "whole number from 1"),
        (["--method", "cart", "--epsilon", "1"], "Use --method aim"),
        (["--method", "aim"], "such as --epsilon 1"),
        (["--set", "leaf"], "is not like leaf=50"),
        (["--set", "leaf=0"], "greater than or equal to 1"),
    ],
)
def test_bad_usage_writes_nothing(cli, source, tmp_path, words, message):
    run = cli("synthesize", source, "--output", "made.csv", *words)
    assert run.exit_code == 2
    assert message in run.stderr
    assert not (tmp_path / "made.csv").exists()


def test_settings_for_a_misspelt_synthesizer_are_not_ignored():
    with pytest.raises(InputError, match="Did you mean 'cart'"):
        synthesize(survey(50), schema=schema(synthesis={"carts": {"leaf": 50}}))


def test_a_dataframe_keeps_its_dtypes_but_not_its_unused_categories():
    real = survey(300).astype({"age": "Int8", "weight": "float32", "smokes": object})
    real.loc[0, "band"] = "Zyxwardia"
    real["band"] = pd.Categorical(real["band"], ["Young", "Middle", "Old", "Zyxwardia"], True)
    real["seen"] = real["seen"].dt.tz_localize("Asia/Tokyo")
    real = real.rename(columns={"height": 7})
    made = synthesize(real, schema=schema(derived={"adult": "age >= 18"}))
    assert list(made) == list(real)
    assert made.dtypes.drop("band").equals(real.dtypes.drop("band"))
    assert made["band"].dtype == pd.CategoricalDtype(["Young", "Middle", "Old"], ordered=True)
    assert (made["seen"].dt.hour == 0).all()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("count", [3, 30])
def test_tiny_constant_and_blank_columns(method, count):
    real = survey(count).assign(constant=4, blank=np.nan)
    made = synthesize(real, method=method, rows=1)
    assert (list(made), made["constant"][0]) == (list(real), 4)
    assert made["blank"].isna().all()


def test_a_table_of_identifiers_alone_is_refused():
    with pytest.raises(InputError, match="nothing to synthesize"):
        synthesize(pd.DataFrame({"id": range(100)}))


def test_several_rows_for_a_person_need_the_linked_synthesizer():
    visits, declared = survey(300).assign(who=np.arange(100).repeat(3)), schema(person="who")
    with pytest.raises(InputError, match="Use the method 'linked'"):
        synthesize(visits, method="cart", schema=declared)
    assert synthesize(visits, schema=declared, rows=40)["who"].nunique() == 40


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such modes")
def test_the_unchecked_release_is_for_its_owner_alone(cli, source, tmp_path):
    cli("synthesize", source, "--output", "made.csv")
    assert (tmp_path / "made.csv").stat().st_mode & 0o777 == 0o600


def test_the_copula_keeps_a_correlation_that_marginals_lose():
    real = survey()
    copula, marginals = (synthesize(real, method=m) for m in ("gaussian-copula", "marginals"))
    due = real["height"].corr(real["weight"])
    assert copula["height"].corr(copula["weight"]) == pytest.approx(due, abs=0.05)
    assert marginals["height"].corr(marginals["weight"]) == pytest.approx(0, abs=0.1)
