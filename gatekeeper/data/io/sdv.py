"""The metadata file of the Synthetic Data Vault, as the content of a schema."""

import json
import re
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from gatekeeper.data.names import names_a_label, names_an_identifier
from gatekeeper.data.schema import ColumnType, Names, listed
from gatekeeper.errors import InputError
from gatekeeper.system.validation import validated

# SDV's types, and those of Faker that it takes over. What is in neither list is inferred.
_LABELS = {"categorical", "postcode", "zipcode", "city", "state", "state_abbr", "country_code"}
_IDENTIFIERS = {
    *("id", "email", "phone_number", "ssn", "name", "first_name", "last_name", "address"),
    *("street_address", "iban", "credit_card_number", "passport_number", "license_plate", "vin"),
    *("ipv4_address", "ipv6_address", "mac_address", "user_name", "uuid4"),
}


class SdvColumn(BaseModel):
    sdtype: str
    computer_representation: str = ""
    datetime_format: str | None = None


class SdvTable(BaseModel):
    columns: dict[str, SdvColumn] = {}
    primary_key: Names | None = None
    sequence_key: str | None = None
    sequence_index: str | None = None


class SdvRelationship(BaseModel):
    parent_table_name: str
    parent_primary_key: Names
    child_table_name: str
    child_foreign_key: Names


class SdvMetadata(SdvTable):
    tables: dict[str, SdvTable] = {}
    relationships: list[SdvRelationship] = []


def from_sdv(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except OSError as cause:
        raise InputError(f"{path}: cannot be read: {cause.strerror}. Check the path.") from None
    except (ValueError, RecursionError):
        content = None
    metadata = validated(SdvMetadata, content if isinstance(content, dict) else {}, str(path))
    if not (metadata.columns or any(table.columns for table in metadata.tables.values())):
        raise InputError(
            f"{path}: is not the metadata of SDV 1.0 or later. Save it again with `save_to_json`, "
            "or write a schema in TOML."
        )
    if len(metadata.tables) < 2:  # SDV calls a lone table "table", whatever its file's name
        return _table(next(iter(metadata.tables.values()), metadata), [])
    links = metadata.relationships
    return {
        "tables": {
            name: _table(table, [link for link in links if link.child_table_name == name])
            for name, table in metadata.tables.items()
        }
    }


def _table(table: SdvTable, links: list[SdvRelationship]) -> dict[str, Any]:
    # What a foreign key holds depends on the table that it points at.
    foreign = {name for link in links for name in listed(link.child_foreign_key)}
    return {
        "columns": {n: _column(n, c) for n, c in table.columns.items() if n not in foreign},
        "key": table.primary_key,
        "person": table.sequence_key,
        "order": table.sequence_index,
        "references": [
            {
                "table": x.parent_table_name,
                "column": x.child_foreign_key,
                "key": x.parent_primary_key,
            }
            for x in links
        ],
    }


def _column(name: str, column: SdvColumn) -> dict[str, Any]:
    if column.sdtype == "datetime":
        fields = "".join(re.findall(r"%-?([Yydm])", column.datetime_format or "%Y"))
        order = {"dm": "day-first", "md": "month-first"}.get(fields[:2])
        return {"type": ColumnType.DATE, "date_order": order} if fields else {}
    if column.sdtype == "numerical":  # SDV calls whole numbers Float too
        is_doubted = names_a_label(name) or names_an_identifier(name)
        is_whole = "Int" in column.computer_representation
        return {
            "type": ColumnType.INTEGER if is_whole else ColumnType.NUMBER if is_doubted else None
        }
    if column.sdtype in _LABELS:  # SDV takes names that repeat for labels, which nothing searches
        return {"type": None if names_an_identifier(name) else ColumnType.CATEGORY}
    if column.sdtype in _IDENTIFIERS:
        return {"type": ColumnType.IDENTIFIER}
    return {"type": ColumnType.BOOLEAN} if column.sdtype == "boolean" else {}
