import numpy as np
import pandas as pd
import pytest

from gatekeeper.data.load import read_study
from gatekeeper.model.measurement import Lack, Measurement
from gatekeeper.model.study import Study
from gatekeeper.plugin.measure import measure
from gatekeeper_plugins.privacy.identifiers.identifiers import Identifiers
from gatekeeper_plugins.privacy.identifiers.text import FreeText
from tests.linked.exports import practice, with_clinics

N = 400
SYLLABLES = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]


@pytest.fixture(autouse=True)
def _errors_come_through(monkeypatch):
    monkeypatch.setenv("GATEKEEPER_DEBUG", "1")


def people(seed, n=N, **columns):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": rng.integers(18, 90, n),
            "weight": rng.normal(75, 12, n).round(1),
            "ward": rng.choice(list("abcdef"), n),
            **columns,
        }
    )


def words(seed, n, length):
    rng = np.random.default_rng(seed)
    return [" ".join(map("".join, row)) for row in rng.choice(SYLLABLES, (n, length, 3))]


def findings(metric, real, release, holdout=None):
    return measure(Study.of(*read_study(real, release, holdout)), [metric])


def found(real, release, metric=Identifiers(), holdout=None):  # noqa: B008
    (measurement,) = findings(metric, real, release, holdout).measurements
    assert isinstance(measurement, Measurement), measurement
    assert (measurement.estimate.p_value < 0.001) == (measurement.estimate.value > 0)
    return measurement.estimate.value


def with_first(values, first):
    return [*first, *list(values)[len(first) :]]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("real", "fresh"),
    [
        (lambda rng: np.arange(1, N + 1), lambda rng: np.arange(1, N + 1)),
        (lambda rng: rng.choice(2 * N, N, replace=False), lambda rng: np.arange(1, N + 1)),
        (lambda rng: rng.choice(3000, N, False), lambda rng: rng.choice(3000, N, False)),
        (lambda rng: np.arange(1, N + 1), lambda rng: rng.choice(20 * N, N, False)),
        (lambda rng: np.arange(N) * 10, lambda rng: rng.permutation(N) * 10),
        (lambda rng: np.r_[:200, 9000:9200], lambda rng: np.r_[:200, 9000:9200]),
        (lambda rng: np.arange(N), lambda rng: np.r_[:30, 90_030:90_400]),
        (lambda rng: [f"P{n:05}" for n in range(N)], lambda rng: [f"P{n:05}" for n in range(N)]),
    ],
)
def test_fresh_serial_numbers_overlap_by_chance(real, fresh, seed):
    rng = np.random.default_rng(seed)
    assert found(people(seed, id=real(rng)), people(seed + 100, id=fresh(rng))) == 0


def test_tables_sorted_alike_and_then_numbered_do_not_resemble_each_other():
    def numbered(seed):
        table = people(seed).sort_values(["ward", "weight"])
        return table.assign(id=range(N), shift=np.arange(N) % 7, day=np.arange(N) * 1.5)

    assert found(numbered(1), numbered(2)) == 0


def test_real_numbers_with_their_gaps_are_beyond_chance():
    ids = np.random.default_rng(0).choice(2 * N, N, replace=False)
    assert found(people(1, id=ids), people(2, id=ids)) == N


def test_a_few_long_record_numbers_are_beyond_chance():
    real, fresh = np.random.default_rng(0).choice(10**9, (2, N), replace=False)
    assert found(people(1, mrn=real), people(2, mrn=with_first(fresh, real[:3]))) == 3


@pytest.mark.parametrize("fresh", ["SYN{}", "MRN9{:05}"])
def test_real_serial_numbers_stand_out_from_a_series_of_the_releases_own(fresh):
    real = [f"MRN{n:06}" for n in range(N)]
    ids = with_first(map(fresh.format, range(N)), real[50::80])
    assert found(people(1, id=real), people(2, id=ids)) == 5


def test_rows_with_the_same_number_that_resemble_each_other_count():
    real = people(1, id=range(N))
    assert found(real, real.assign(weight=real.weight + 0.3).sample(frac=1, random_state=0)) > 300


@pytest.mark.parametrize("column", ["link.patient", "aux"])
def test_a_column_of_donors_fails(column):
    real, release = people(1, id=range(1, N + 1)), people(2, id=range(1, N + 1))
    rng = np.random.default_rng(0)
    alike = [
        real.id[(real.ward == w) & (abs(real.age - a) < 8)]
        for w, a in release[["ward", "age"]].values
    ]
    result = findings(Identifiers(), real, release.assign(**{column: [*map(rng.choice, alike)]}))
    assert result.measurements[0].estimate.p_value < 1e-6
    assert result.measurements[0].diagnosis.columns == (column,)


def test_an_extra_column_of_small_numbers_is_no_identifier():
    release = people(2, id=range(N), cluster=np.random.default_rng(0).integers(1, 21, N))
    assert found(people(1, id=range(N)), release) == 0


def test_one_real_address_or_name_is_enough():
    real = people(1, email=[f"user{n}@example.org" for n in range(N)], name=words(1, N, 2))
    fresh = people(2, email=[f"made{n}@example.org" for n in range(N)], name=words(2, N, 2))
    assert found(real, fresh) == 0
    assert found(real, fresh.assign(email=with_first(fresh.email, ["USER7@example.org"]))) == 1
    assert found(real, fresh.assign(name=with_first(fresh.name, real.name[9:10]))) == 1


def test_common_names_repeat_by_chance():
    def named(seed):
        return people(seed, surname=np.random.default_rng(seed).choice(words(0, 900, 1), N))

    assert found(named(1), named(2)) == 0
    assert found(named(1), named(2).assign(surname=named(1).surname)) > 200


@pytest.mark.parametrize("column", ["ward", "weight", "remark"])
@pytest.mark.parametrize("identifier", ["name", "mrn"])
def test_an_identifier_is_found_in_a_label_a_bad_cell_or_an_extra_column(column, identifier):
    mrn = np.random.default_rng(0).choice(10**10, N, replace=False)
    real, release = people(1, name=words(1, N, 2), mrn=mrn), people(2).astype(object)
    release.loc[3, column] = f"See {real[identifier][17]}, please."
    result = findings(Identifiers(), real, release)
    assert result.measurements[0].estimate.value == 1
    assert (result.flagged[0].real_rows, result.flagged[0].release_rows) == ([17], [3])


def test_record_numbers_are_found_in_a_column_of_amounts():
    mrn, income, other = np.random.default_rng(0).choice(10**8, (3, N), replace=False)
    real = people(1, mrn=mrn, income=income)
    assert found(real, people(2, income=other)) == 0
    assert found(real, people(2, income=mrn)) == N


def test_the_holdouts_identifiers_count_too():
    real, holdout = people(1, name=words(1, N, 2)), people(3, name=words(3, N, 2))
    assert found(real, people(2, name=holdout.name), holdout=holdout) == N


def test_a_name_in_the_title_of_the_file_is_found(tmp_path):
    real = people(1, name=words(1, N, 2))
    (tmp_path / "r.csv").write_text(f"Based on {real.name[0]}\n\n{people(2).to_csv(index=False)}")
    assert found(real, tmp_path / "r.csv") == 1


@pytest.mark.parametrize("metric", [Identifiers(), FreeText()])
def test_with_nothing_to_look_for_the_rule_does_not_apply(metric):
    assert findings(metric, people(1, X1=range(N)), people(2)).measurements[0].lack is Lack.SUBJECT


def with_names(seed, n=250):
    """Given names come from one large stock, and surnames from each table's own."""
    given = np.random.default_rng(seed).choice(words(0, 15_000, 1), n)
    return people(seed, n, name_first=given, name_last=[f"{w}son" for w in words(seed, n, 1)])


@pytest.mark.parametrize("seed", range(1, 5))
def test_given_names_are_shared_by_chance(seed):
    real, unseen = with_names(seed), with_names(seed + 10)
    real = real.drop_duplicates("name_first")
    assert unseen.name_first.isin(real.name_first).any()
    assert found(real, unseen) == 0


def test_every_real_surname_is_beyond_chance():
    real = with_names(1)
    assert found(real, with_names(2).assign(name_last=real.name_last)) > 240


def test_a_name_from_two_columns_is_found_in_text_whatever_the_middle_name():
    real = with_names(1).assign(middle_name=with_first(words(5, 250, 1), [None] * 9))
    release = people(2).assign(remark=f"Ask {real.name_first[3]} {real.name_last[3]} to call")
    assert found(real, release) == 1


def test_short_codes_collide_by_chance():
    def coded(seed):
        letters = np.random.default_rng(seed).choice(list("ABCDEFGHJKLMNP"), (N, 4))
        return people(seed, study_id=[*map("".join, letters)]).drop_duplicates("study_id")

    real = coded(1)
    assert coded(2).study_id.isin(real.study_id).any()
    assert found(real, coded(2)) == 0
    assert found(real, people(2, len(real), study_id=real.study_id.to_numpy())) == len(real)


def test_one_long_code_is_enough():
    def coded(seed):
        return people(seed, study_id=[w.replace(" ", "") for w in words(seed, N, 2)])

    fresh = coded(2)
    assert (
        found(coded(1), fresh.assign(study_id=with_first(fresh.study_id, coded(1).study_id[:1])))
        == 1
    )


def with_partners(ids, seed, partners):
    tables = practice(seed=seed, ids=ids)
    chosen = np.random.default_rng(seed).choice(partners, len(tables["visits"]))
    return tables | {"visits": tables["visits"].assign(partner_id=chosen)}


def test_a_second_foreign_key_may_not_hand_out_real_numbers():
    real, fresh = np.random.default_rng(0).choice(9_000_000, (2, 300), replace=False) + 10**6
    source = with_partners(real, 1, real)
    assert found(source, with_partners(fresh, 2, fresh)) == 0
    assert found(source, with_partners(np.arange(1, 301), 2, real)) > 250


def with_contacts(tables, contacts):
    return tables | {
        "clinics": tables["clinics"].assign(contact=with_first(words(7, 40, 2), contacts))
    }


@pytest.mark.parametrize("in_source_too", [False, True])
@pytest.mark.parametrize("identifier", ["name", "email", "mrn"])
def test_a_real_identifier_is_found_in_a_lookup_table(identifier, in_source_too):
    real, unseen = with_clinics(1), with_clinics(2)
    real["patients"] = real["patients"].assign(
        name=words(1, 300, 2),
        email=[f"user{n}@example.org" for n in range(300)],
        mrn=np.random.default_rng(0).choice(10**11, 300, replace=False),
    )
    hidden = [f"ask {real['patients'][identifier][5]}"]
    assert found(with_contacts(real, []), with_contacts(unseen, [])) == 0
    assert found(with_contacts(real, hidden * in_source_too), with_contacts(unseen, hidden)) == 1


def test_a_real_note_is_found_in_a_lookup_table():
    real, unseen = with_clinics(1), with_clinics(2)
    real["patients"] = real["patients"].assign(note=notes(1)[:300])
    release = with_contacts(unseen, notes(1)[:1])
    assert found(with_contacts(real, []), release, FreeText()) == 1


def test_the_list_that_a_column_draws_on_is_no_ones_text():
    real, unseen, drugs = with_clinics(1), with_clinics(2), words(3, 280, 5)
    real["patients"] = real["patients"].assign(remark=drugs + drugs[:20])
    clinics = pd.DataFrame({"clinic_id": range(1, 281), "supplies": drugs})
    assert found(real | {"clinics": clinics}, unseen | {"clinics": clinics}, FreeText()) == 0


def notes(seed):
    stock = ["Seen in clinic today and doing well.", "Will review again in six months or so."]
    return [f"{stock[n % 2]} {text}" for n, text in enumerate(words(seed, N, 12))]


def test_stock_phrases_are_no_ones_own_text():
    assert found(people(1, note=notes(1)), people(2, note=notes(2)), FreeText()) == 0


@pytest.mark.parametrize("column", ["note", "ward", "age", "remark"])
def test_part_of_one_note_is_found_wherever_it_stands(column):
    release = people(2, note=notes(2)).astype(object)
    release.loc[5, column] = "She said: " + ", ".join(notes(1)[8].upper().split()[-8:])
    assert found(people(1, note=notes(1)), release, FreeText()) == 1


def test_the_rare_items_of_a_list_match_by_chance_and_a_typed_entry_does_not():
    def reasons(seed, rare):
        common = np.random.default_rng(seed).choice(words(0, 6, 3), N)
        return people(seed, reason=with_first(common, rare))

    listed, typed = words(1, 4, 9), words(2, 1, 15)
    real = reasons(1, [*listed, *typed, *words(3, 20, 5)])
    assert found(real, reasons(2, listed), FreeText()) == 0
    assert found(real, reasons(2, [*listed, *typed]), FreeText()) == 1


def test_a_note_that_was_entered_twice_is_still_one_persons():
    real = people(1, note=notes(1))
    release = people(2, note=with_first(notes(2), real.note[:1]))
    assert found(pd.concat([real, real[:20]]), release, FreeText()) == 1


@pytest.mark.parametrize("seed", range(4))
def test_notes_from_one_template_match_by_chance(seed):
    def templated(seed):
        parts = np.random.default_rng(seed).choice(words(0, 16, 2), (N, 3))
        return people(seed, note=[f"Came with {a}, then {b}; was given {c}." for a, b, c in parts])

    real = templated(seed)
    assert found(real, templated(seed + 50), FreeText()) == 0
    assert found(real, people(9, note=real.note), FreeText()) > 300
