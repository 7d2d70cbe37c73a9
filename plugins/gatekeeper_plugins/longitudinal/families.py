"""A history's rows with the rows that they belong to."""

from dataclasses import dataclass

import numpy as np

from gatekeeper.plugin import Dataset, Ints, Table, shared
from gatekeeper_plugins.longitudinal.histories import History, history
from gatekeeper_plugins.longitudinal.shapes import Shape, parent_of, traits


@dataclass(frozen=True, eq=False, repr=False)
class Family:
    parents: Table
    children: History
    parent: Ints  # each child's position in `parents`, or -1 for an orphan

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.parent + 1, minlength=len(self.parents) + 1)[1:]


@shared
def people(real: Dataset, dataset: Dataset) -> Table:
    """One row for each person of the first table, with their traits."""
    root = dataset.tables[real.root.name]
    return root.select(traits(real)).take(np.unique(root.person, return_index=True)[1])


def by_person(real: Dataset, dataset: Dataset, shape: Shape) -> Family:
    parents, children = people(real, dataset), history(dataset, shape)
    last = max(parents.person.max(initial=0), children.person.max(initial=0))
    position = np.full(last + 1, -1)
    position[parents.person] = np.arange(len(parents))
    return Family(parents, children, position[children.person])


def by_parent(real: Dataset, dataset: Dataset, shape: Shape) -> Family:
    """In one long table, a row's parent is its person."""
    parents, children = parent_of(dataset, dataset.tables[shape.table]), history(dataset, shape)
    if parents is None:
        return by_person(real, dataset, shape)
    return Family(parents, children, dataset.parent_rows(shape.table)[children.position])
