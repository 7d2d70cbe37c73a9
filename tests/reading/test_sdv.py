"""SDV's metadata stands for a schema."""

import json

import numpy as np
import pandas as pd
import pytest

from gatekeeper.data.load import read_real
from gatekeeper.errors import InputError

N = np.arange(40)
GUESTS = pd.DataFrame(
    {"who": N * 3 + 7, "room": N % 4 + 1, "came": "01/02/2024", "vip": N % 2, "age": N + 20}
).assign(last_name=[f"Name{n % 25}" for n in N])
COLUMNS = {
    "who": {"sdtype": "id"},
    "room": {"sdtype": "categorical"},
    "came": {"sdtype": "datetime", "datetime_format": "%m/%d/%Y"},
    "vip": {"sdtype": "boolean"},
    "age": {"sdtype": "numerical", "computer_representation": "Float"},
    "last_name": {"sdtype": "categorical"},
}
TABLE = {"primary_key": "who", "columns": COLUMNS}


@pytest.mark.parametrize(
    "metadata",
    [
        {"METADATA_SPEC_VERSION": "SINGLE_TABLE_V1", **TABLE},
        {"METADATA_SPEC_VERSION": "V1", "tables": {"table": TABLE}, "relationships": []},
    ],
)
def test_one_table(saved, metadata):
    path = saved(GUESTS.to_csv(index=False), "guests.csv")
    table = read_real(path, saved(json.dumps(metadata), "metadata.json")).root
    kinds = ["identifier", "category", "date", "boolean", "integer", "identifier"]
    assert [column.type for column in table.columns.values()] == kinds
    assert table.values("came")[0] == (pd.Timestamp("2024-01-02") - pd.Timestamp(0)).days


def test_relationships_link_the_tables(saved):
    meals = pd.DataFrame({"eater": GUESTS.who.repeat(2).to_numpy(), "cost": np.arange(80) / 4})
    link = {"parent_table_name": "guests", "parent_primary_key": "who"}
    metadata = {
        "tables": {"guests": TABLE, "meals": {"columns": {"eater": {"sdtype": "id"}}}},
        "relationships": [link | {"child_table_name": "meals", "child_foreign_key": "eater"}],
    }
    real = read_real({"meals": meals, "guests": GUESTS}, saved(json.dumps(metadata), "m.json"))
    assert real.tables["meals"].person.tolist() == N.repeat(2).tolist()


@pytest.mark.parametrize("text", ["[]", "{", '{"tables": {"t": {"fields": {}}}}'])
def test_other_json_is_refused(saved, text):
    with pytest.raises(InputError, match="not the metadata of SDV"):
        read_real(GUESTS, saved(text, "m.json"))
