import hashlib
import tomllib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatekeeper.data.derived import disagrees
from gatekeeper.data.expressions import parse
from gatekeeper.data.load import read_like, read_real
from gatekeeper.data.schema import Schema
from gatekeeper.errors import InputError

NAN = np.nan
TABLE = pd.DataFrame(
    {
        "weight": [80, 60, NAN, 72],
        "Height (cm)": [200, 150, 170, 180],
        "smoke": ["NO", "YES", "YES", None],
        "no.ciga": [-8, 10, 20, 5],
        "class": ["a", "b", "c", "a"],
        "seen": ["2019-05-01", "2020-01-01", "2021-01-01", "2020-06-01"],
    }
)
SCHEMA = """
[columns."No.Ciga"]
codes = [-8]
role = "sensitive"

[derived]
bmi = "weight / (`height (cm)` / 100) ** 2"
heavy = "BMI >= 25 or smoke == 'yes'"
band = "'High' if bmi > 25 else 'Low'"

[[constraints]]
when = "smoke == 'NO'"
then = "no.ciga == -8"

[prediction]
target = "Heavy"
exclude = ["bmi"]
"""


def schema(text):
    return Schema.model_validate(tomllib.loads(text))


REAL = read_real(TABLE, schema(SCHEMA))


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("weight / 2 + 1", [41, 31, NAN, 37]),
        ("no.ciga * 2", [NAN, 20, 40, 10]),
        ("no.ciga == -8", [1, 0, 0, 0]),
        ("5 < no.ciga <= 10", [NAN, 1, 0, 0]),
        ("smoke != 'no'", [0, 1, 1, NAN]),
        ("smoke or weight > 70", [1, 1, 1, 1]),
        ("not smoke and weight > 70", [1, 0, 0, NAN]),
        ("class in ['A', 'c', 'other']", [1, 0, 1, 1]),
        ("class not in ('a')", [0, 1, 1, 0]),
        ("seen >= '2020-01-01'", [0, 1, 1, 1]),
        ("0 if blank(weight) else round(weight / 8)", [10, 8, 0, 9]),
        ("max(weight, 70) / (weight - 60)", [4, NAN, NAN, 6]),
        ("0.1 + 0.2 == 0.3", [1, 1, 1, 1]),
    ],
)
def test_expressions(text, values):
    np.testing.assert_equal(parse(text).evaluate(REAL.root), values)


def test_a_condition_can_be_an_assignment():
    def assigned(text):
        return parse(text).assignments(REAL.root)

    assert assigned("no.ciga == -8 and smoke == 'YES'") == {"no.ciga": -8, "smoke": 1}
    assert np.isnan(assigned("blank(class)")["class"])
    assert assigned("weight > 3") == assigned("weight == bmi") == assigned("class == 'z'") == {}


@pytest.mark.parametrize(
    "text",
    [
        *("__import__('os').system('true')", "weight.real()", "weight[0]", "lambda: 1", "a = 1"),
        *("[x for x in weight]", "f'{weight}'", "(a := 1)", "abs(x=1)", "", "1), (2", "a is b"),
        *("-" * 3000 + "1", "(" * 500 + "1" + ")" * 500, "1+" * 1500 + "1", "9" * 400, "a in ()"),
    ],
    ids=lambda text: text[:20],
)
def test_anything_else_is_refused(text):
    with pytest.raises(InputError):
        parse(text)


PIECES = [
    *("weight", "smoke", "class", "seen", "no.ciga", "`Height (cm)`", "'a'", "'2020-01-01'", "''"),
    *(
        "0",
        "-8",
        "1e308",
        "2.5",
        "true",
        "(",
        ")",
        "[",
        "]",
        ",",
        "+",
        "-",
        "*",
        "/",
        "//",
        "%",
        "**",
    ),
    *(
        "==",
        "!=",
        "<",
        ">=",
        " and ",
        " or ",
        " not ",
        " in ",
        " if ",
        " else ",
        "`",
        "'",
        "#",
        "\\",
    ),
    *("abs(", "blank(", "round(", "max(", "log(", "_0", "\n", "\0", "é"),
]
TREES = st.recursive(
    st.sampled_from(PIECES[:14]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [f"({{}} {sign} {{}})" for sign in ("+", "/", "**", "%", "==", "<", "and", "or")]
            + ["(not {})", "-{}", "({} if {} else {})", "round({}, {})", "blank({})"]
            + ["({} in [{}, {}])", "min({}, {})"]
        ),
        *[inner] * 3,
    ),
    max_leaves=12,
)


@pytest.mark.filterwarnings("error")
@settings(max_examples=600)
@given(st.one_of(st.text(max_size=20), st.lists(st.sampled_from(PIECES)).map("".join), TREES))
def test_any_text_is_refused_or_gives_a_number_for_each_row(text):
    try:
        real = read_real(TABLE[:2], Schema(derived={"made": text})) if len(text) < 9 else REAL
        expression = parse(text)
        if set(expression.columns) <= set(real.root.columns):
            values = expression.evaluate(real.root)
            assert values.shape == (len(real.root),)
            assert not np.isinf(values).any()
            assert set(expression.assignments(real.root)) <= set(expression.columns)
    except InputError:
        return


def test_derived_columns_are_added_and_a_releases_own_are_checked():
    np.testing.assert_allclose(REAL.root.values("bmi"), [20, 60 / 2.25, NAN, 72 / 3.24])
    np.testing.assert_equal(REAL.root.values("heavy"), [0, 1, 1, NAN])
    assert REAL.root.frame["band"].tolist() == ["low", "high", NAN, "low"]
    pd.testing.assert_frame_equal(read_like(TABLE, REAL).root.frame, REAL.root.frame)
    own = read_like(TABLE.assign(BMI=[20, 26.7, 30, 22.4], band=["low", "low", "", "low"]), REAL)
    assert own.unexamined == ()
    assert disagrees(own.root, "bmi").tolist() == [False, False, False, True]
    assert disagrees(own.root, "band").tolist() == [False, True, False, False]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[columns.wieght]\ntype = 'number'", "Did you mean 'weight'"),
        ("[columns.weight]\ntpye = 'number'", "Did you mean 'type'"),
        ("[columns.class]\ntype = 'number'", "'class' is of type number.*data row 1"),
        ("[columns.class]\ntype = 'boolean'", "'class' is of type boolean"),
        ("[columns.class]\ncodes = [-8]", "'class' is of type number"),
        ("[columns.weight]\ntype = 'date'", "'weight' is of type date"),
        ("[derived]\nx = 'wieght * 2'", "Did you mean 'weight'"),
        ("[derived]\nx = 'y'\ny = 'x'", "names a column 'y'"),
        ("[[constraints]]\nthen = \"weight > 'heavy'\"", "a label stands where a number"),
        ("key = 'class'", "repeated in data row 1"),
        ("format = 2", "format"),
        ("[tables.visits]\nkey = 'id'", "names a table 'visits'"),
    ],
)
def test_a_schema_that_does_not_fit_is_bad_input(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_real(TABLE, saved(text, "schema.toml"))


def clinic(people=30):
    rng = np.random.default_rng(0)
    visits = pd.DataFrame({"id": range(1, 3 * people + 1), "day": rng.integers(0, 900, 3 * people)})
    visits["patient_id"] = rng.permutation(np.arange(3 * people) % people) + 1
    labs = visits.sample(5 * people, replace=True, random_state=0).rename(
        columns={"id": "visit_id"}
    )
    return {
        "labs": labs[["visit_id", "patient_id"]].assign(value=rng.normal(size=len(labs))),
        "visits": visits,
        "patients": pd.DataFrame({"id": range(people, 0, -1), "age": rng.integers(20, 80, people)}),
    }


@pytest.fixture
def folder(saved):
    for name, table in clinic().items():
        path = saved(table.to_csv(index=False), f"clinic/{name}.csv")
    return path.parent


def test_links_are_proposed_through_three_generations():
    real = read_real(clinic())
    patients, visits, labs = real.tables.values()
    assert list(real.tables) == ["patients", "visits", "labs"]
    assert (patients.schema.key, visits.schema.key, visits.schema.order) == ("id", "id", "day")
    assert visits.schema.parent.model_dump(exclude_none=True) == {
        "table": "patients",
        "column": "patient_id",
    }
    assert labs.schema.parent.model_dump(exclude_none=True) == {
        "table": "visits",
        "column": "visit_id",
    }
    assert labs.features == ["value"]
    assert labs.person.tolist() == (30 - clinic()["labs"].patient_id).tolist()


def test_orphans_and_repeated_keys_in_a_release_are_no_error():
    release = {
        "patients": pd.DataFrame({"id": ["007", "8", "8"], "age": 50}),
        "visits": pd.DataFrame({"id": range(5), "patient_id": [7, 8, 99, 99, NAN], "day": 1}),
    }
    dataset = read_like(release, read_real(clinic()))
    assert dataset.parent_rows("visits").tolist() == [0, 1, -1, -1, -1]
    assert dataset.tables["visits"].person.tolist() == [0, 1, 3, 3, 4]


def test_a_long_table_has_people():
    table = read_real(clinic()["visits"]).root
    assert (table.schema.person, table.schema.order, table.people) == ("patient_id", "day", 30)


def test_a_folder_is_bound_whole_and_what_the_schema_leaves_out_is_unexamined(folder, saved):
    saved("hello", "clinic/.notes")
    links = "[tables.visits]\nparent = { table = 'patients', column = 'patient_id' }"
    release = read_like(folder, read_real(folder, schema(links)))
    assert release.unexamined == ("the file '.notes'", "the file 'labs.csv'")
    assert {file.name: file.sha256 for file in release.files} == {
        path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in folder.iterdir()
    }


def test_a_frame_is_bound_as_it_was_when_it_was_read():
    frame = TABLE.copy()
    files = read_like(frame, REAL).files
    frame.loc[0, "weight"] = 1
    assert files[0].sha256 == hashlib.sha256(TABLE.to_csv(index=False).encode()).hexdigest()


def test_tables_that_nothing_links_are_refused():
    with pytest.raises(InputError, match="nothing links this table"):
        read_real({"a": TABLE, "b": TABLE})


@pytest.mark.parametrize("case", ["declared", "linked", "awkward"])
def test_a_drafted_schema_reads_back_to_the_same_result(cli, saved, folder, case):
    rows = (
        f"{n},5;{n % 28 + 1}/02/2020;{n or 'lost'}7;0{n % 3};{n * (n % 2) or 'no show'}"
        for n in range(40)
    )
    real, *declared = {
        "declared": [saved(TABLE.to_csv(index=False)), saved(SCHEMA, "given.toml")],
        "linked": [folder],
        "awkward": [saved("\n".join(['BP [mmHg];"a ""b"" \\";年齢;z;w', *rows]), "odd.csv")],
    }[case]
    given = ["--schema", *declared] if declared else []
    assert cli("schema", real, *given, "--output", "draft.toml").exit_code == 0
    first, second = read_real(real, *declared), read_real(real, "draft.toml")
    for one, other in zip(first.tables.values(), second.tables.values(), strict=True):
        pd.testing.assert_frame_equal(one.frame, other.frame)
        assert one.columns == other.columns
        assert one.schema.model_dump(exclude="columns") == other.schema.model_dump(
            exclude="columns"
        )
    assert cli("schema", real, "--output", "draft.toml").exit_code == 2
