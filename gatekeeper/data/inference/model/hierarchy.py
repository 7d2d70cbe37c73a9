"""Hang each table from one parent, starting at the people."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from gatekeeper.data.inference.model.foreign_keys import Link
from gatekeeper.data.inference.model.roles import NEARLY_ALL, is_personal
from gatekeeper.data.inference.model.vocabulary import names_a_lookup
from gatekeeper.data.links import NO_ROW
from gatekeeper.data.schema import toml_key
from gatekeeper.data.table import Ints
from gatekeeper.errors import InputError

LEAST_COVERAGE = 0.5  # of a table's rows have a parent


@dataclass(frozen=True, repr=False)
class Hierarchy:
    """The tables about people, parents first."""

    people: str
    person: dict[str, Ints]  # whose each row is, or NO_ROW
    parents: dict[str, Link] = field(default_factory=dict)

    def depth(self, table: str) -> int:
        return 1 + self.depth(self.parents[table].target) if table in self.parents else 0

    def owners(self, link: Link) -> Ints:
        return np.append(self.person[link.target], NO_ROW)[link.rows]

    def agrees(self, link: Link, person: Ints) -> bool:
        """Whether it leads to these people, wherever both are known."""
        owners = self.owners(link)
        both = (owners != NO_ROW) & (person != NO_ROW)
        return not both.any() or bool(np.mean(owners[both] == person[both]) >= NEARLY_ALL)

    def grow(self, links: Sequence[Link], declared: Mapping[str, Link], lookups: set[str]) -> None:
        """Add every table that leads to the people, and every one that holds their own rows."""
        links = [x for x in links if x.table != x.target and not {x.table, x.target} & lookups]
        links = [link for link in links if link.coverage or link in declared.values()]
        turned: set[str] = set()
        while True:
            waiting = [link for link in links if link.table not in self.person]
            # A clinic is no one's for having an address, though people have addresses too.
            waiting = [x for x in waiting if not (x.target in turned and names_a_lookup(x.table))]
            reached = dict.fromkeys(x.table for x in waiting if x.target in self.person)
            ready = [n for n in reached if n not in declared or declared[n].target in self.person]
            if ready:
                name = min(ready, key=lambda n: _count(waiting, n, reached))
                own = [x for x in waiting if x.table == name and x.target in self.person]
                self._add(name, own, declared.get(name))
            elif link := next(self._personal(links), None):
                self._add(link.table, [link], link)
                turned.add(link.table)
            else:
                return

    def _personal(self, links: Sequence[Link]) -> Iterator[Link]:
        """Such as addresses, which their people point at. The link is turned round."""
        for link in links:
            is_outward = link.table in self.person and link.target not in self.person
            if is_outward and is_personal(link, self.person[link.table]):
                yield Link(link.sheets, link.target, link.key, link.table, link.columns)

    def _add(self, name: str, links: Sequence[Link], parent: Link | None) -> None:
        def rank(link: Link) -> tuple[object, ...]:
            return link is parent, link.naming, link.target == self.people, link.coverage > 0.9

        best, *others = sorted(links, key=rank, reverse=True)
        person, routes = self.owners(best), [best]
        for link in others:
            if self.agrees(link, person):
                person = np.where(person == NO_ROW, self.owners(link), person)
                routes.append(link)
            elif rank(link) == rank(best) and link.target == best.target:
                raise _two_owners(best, link)
        usual = [link for link in routes if link.coverage >= LEAST_COVERAGE] or [best]
        self.parents[name] = parent or max(usual, key=lambda link: self.depth(link.target))
        self.person[name] = person


def _count(links: Sequence[Link], table: str, targets: Iterable[str]) -> int:
    return sum(link.table == table and link.target in targets for link in links)


def _two_owners(one: Link, other: Link) -> InputError:
    return InputError(
        f"{one.sheets[one.table].place}: it is unclear whether a row belongs to the person in "
        f"'{one.columns[0]}' or in '{other.columns[0]}'. Under [tables.{toml_key(one.table)}] in a "
        f'schema, write parent = {{ table = "{one.target}", column = "COLUMN" }}.'
    )
