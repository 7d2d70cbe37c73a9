import tomllib

import numpy as np
import pandas as pd
import pytest

from gatekeeper.data.draft import drafted
from gatekeeper.data.load import read_like, read_real
from gatekeeper.errors import InputError
from tests.linked import exports


def outline(real):
    """Each table's parent, and then the tables that its other keys point at."""
    return {n: [link.table for link in t.schema.foreign_keys] for n, t in real.tables.items()}


EXPORTS = {
    exports.with_clinics: {"patients": ["clinics"], "visits": ["patients"]},
    exports.with_addresses: {
        "patients": ["addresses"],
        "visits": ["patients"],
        "addresses": ["patients"],
    },
    exports.with_composite_key: {
        "patients": [],
        "visits": ["patients"],
        "labs": ["visits", "patients"],
    },
    exports.hospital: {
        "patients": [],
        "admissions": ["patients"],
        "diagnoses_icd": ["admissions", "d_icd_diagnoses", "patients"],
        "labevents": ["admissions", "d_labitems", "patients"],
    },
    exports.claims: {
        "Members": [],
        "Claims": ["Members", "Providers", "Claims"],
        "ClaimLines": ["Claims"],
    },
    exports.redcap: {
        "enrolment": [],
        "consent": ["enrolment"],
        "vitals": ["enrolment"],
        "drugs": ["vitals", "enrolment"],
    },
}


@pytest.mark.parametrize("export", EXPORTS)
def test_the_model_is_inferred_and_reads_back(export):
    tables = export()
    real = read_real(tables)
    assert outline(real) == EXPORTS[export]
    assert set(real.lookups) == tables.keys() - real.tables.keys()
    assert len(real.persons) == len(real.root)
    for table in real.tables.values():
        single = (link.column for link in table.schema.foreign_keys if len(link.columns) == 1)
        assert not set(single) & set(table.numeric)
    resolved = real.schema.model_dump(mode="json", exclude_defaults=True)
    assert read_real(tables, resolved).schema == real.schema
    assert outline(read_real(tables, tomllib.loads(drafted(real)))) == outline(real)


def test_a_row_finds_its_person_by_any_route():
    tables = exports.with_blank_visits()
    labs, visits = tables["labs"], tables["visits"]
    truth = labs.patient_id.fillna(labs.visit_id.map(visits.set_index("visit_id").patient_id))
    # Only its results say whose this visit is.
    known = labs.dropna().visit_id.iloc[0]
    tables["visits"] = visits.assign(patient_id=visits.patient_id.mask(visits.visit_id == known))
    real = read_real(tables)
    assert real.tables["labs"].person.tolist() == (truth - 10_000).tolist()
    assert real.tables["visits"].person.tolist() == (visits.patient_id - 10_000).tolist()


def test_an_unlisted_patient_is_one_person_in_every_table():
    tables = exports.with_blank_visits()
    assert len(read_real(tables | {"patients": tables["patients"][20:]}).persons) == 300


@pytest.mark.parametrize("ids", [np.arange(1, 301), np.arange(300) * 29_989 + 1_000_003])
def test_a_second_key_to_people_is_an_identifier_and_no_route(ids):
    tables = exports.practice(ids=ids)
    partners = np.random.default_rng(0).choice(ids, len(tables["visits"]))
    tables["visits"]["partner_id"] = partners
    visits = read_real(tables).tables["visits"]
    assert visits.features == ["date", "pulse"]
    assert ids[visits.person].tolist() == tables["visits"].patient_id.tolist()
    alone = tables["patients"].assign(mother_id=partners[:300] // 2 * 2 + ids[0] % 2)
    assert "mother_id" not in read_real(alone).root.features


def test_where_the_people_are_unclear_it_asks():
    tables = exports.practice()
    people = tables["patients"].rename(columns={"patient_id": "id"})
    pairs = pd.DataFrame({"donor_id": people.id, "recipient_id": people.id[::-1].to_numpy()})
    export = {"donors": people, "recipients": people, "transplants": pd.concat([pairs, pairs])}
    with pytest.raises(InputError, match="unclear which table holds the people"):
        read_real(export)
    assert read_real(export, {"people": "Recipients"}).root.name == "recipients"
    with pytest.raises(InputError, match="unclear whether a row belongs to the person in"):
        read_real(
            {"patients": people, "transplants": pairs.assign(organ="kidney")[["organ", *pairs]]}
        )
    with pytest.raises(InputError, match=r'nothing links this table.*role = "lookup"'):
        read_real(tables | {"controls": people.drop(columns="id")})


def test_a_patient_who_is_listed_twice_is_one_person():
    tables = exports.practice()
    tables["patients"] = pd.concat([tables["patients"], tables["patients"][:2]])
    assert len(read_real(tables).persons) == 300


def test_a_key_to_a_lookup_table_is_found_under_another_name():
    tables = exports.with_clinics()
    tables["patients"] = tables["patients"].rename(columns={"clinic_id": "practice"})
    assert outline(read_real(tables))["patients"] == ["clinics"]


def test_a_table_that_points_at_people_is_no_lookup():
    with pytest.raises(InputError, match="cannot be a lookup table"):
        read_real(exports.practice(), {"tables": {"visits": {"role": "lookup"}}})


def test_a_changed_lookup_table_is_never_passed_unexamined(tmp_path):
    tables = exports.with_clinics() | {"notes": pd.DataFrame({"patient_id": [], "text": []})}
    real, clinics = read_real(tables), tables["clinics"]

    def unexamined(**changes):
        return read_like(tables | changes, real).unexamined

    assert read_like(exports.saved(tables, tmp_path / "again"), real).unexamined == ()
    assert unexamined(clinics=clinics[["size", "clinic_id"]][::-2]) == ()
    for changed in (
        clinics.assign(kind=["Ann Lee", *clinics.kind[1:]]),
        clinics.assign(size=clinics["size"][::-1].to_numpy()),
        clinics.assign(size=["Ann Lee", *clinics["size"][1:]]),
        clinics.assign(contact="Ann Lee"),
    ):
        assert unexamined(clinics=changed) == ("the rows that the source lacks in 'clinics'",)
    assert unexamined(notes=pd.DataFrame({"patient_id": [1], "text": ["Ann Lee"]}))


@pytest.mark.parametrize(
    ("export", "people", "tables", "lookups"),
    [("omop", 28, 12, 27), ("sdtm", 306, 5, 2), ("synthea", 116, 5, 3)],
)
def test_public_exports_need_no_schema(shared, export, people, tables, lookups):
    real = read_real(shared / "data" / export)
    assert (len(real.persons), len(real.tables), len(real.lookups)) == (people, tables, lookups)
