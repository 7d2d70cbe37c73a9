"""For plugins that search text: cells as Arrow arrays, and what a column's name says."""

from gatekeeper.data.inference.cells.labels import labels_of
from gatekeeper.data.inference.cells.precision import numerals
from gatekeeper.data.inference.cells.text import (
    TEXT,
    Texts,
    fold,
    matches,
    places,
    strings,
    texts,
    whole,
)
from gatekeeper.data.names import (
    names_a_contact,
    names_a_given_name,
    names_a_name,
    names_a_postcode,
    names_an_identifier,
    names_part_of_a_name,
    words,
)

__all__ = [
    "TEXT",
    "Texts",
    "fold",
    "labels_of",
    "matches",
    "names_a_contact",
    "names_a_given_name",
    "names_a_name",
    "names_a_postcode",
    "names_an_identifier",
    "names_part_of_a_name",
    "numerals",
    "places",
    "strings",
    "texts",
    "whole",
    "words",
]
