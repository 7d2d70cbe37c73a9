"""For plugins that follow the keys between tables, or the order of their times."""

from gatekeeper.data.analyses import with_ancestors
from gatekeeper.data.links import (
    NO_ROW,
    ancestry,
    applies,
    can_follow,
    faulty_keys,
    has_columns,
    is_filled,
    is_turned,
    key_part,
    label_names,
    target_key,
)
from gatekeeper.data.orderings import (
    Ordering,
    orderings,
    related,
    row_orderings,
    time_columns,
    with_times,
)
from gatekeeper.data.schema import ForeignKey, Names, listed

__all__ = [
    "NO_ROW",
    "ForeignKey",
    "Names",
    "Ordering",
    "ancestry",
    "applies",
    "can_follow",
    "faulty_keys",
    "has_columns",
    "is_filled",
    "is_turned",
    "key_part",
    "label_names",
    "listed",
    "orderings",
    "related",
    "row_orderings",
    "target_key",
    "time_columns",
    "with_ancestors",
    "with_times",
]
