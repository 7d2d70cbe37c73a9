"""Headers are printed in the dossier, so a person's record must never be taken for them."""

import re
from collections.abc import Iterable, Sequence
from operator import or_

import numpy as np

from gatekeeper.data.inference.cells.dates import is_date
from gatekeeper.data.inference.cells.numbers import is_number
from gatekeeper.data.inference.cells.raw import SAMPLE, Cells, spelt
from gatekeeper.data.inference.cells.text import BLANK_WORDS, among, fold
from gatekeeper.errors import InputError


def is_quantity(text: str) -> bool:
    return is_number(text) or is_date(text)


def are_quantities(cells: Iterable[str]) -> bool:
    known = [text for text in map(fold, cells) if text not in BLANK_WORDS]
    return bool(known) and all(map(is_quantity, known))


def require_header(place: str, header: Sequence[str], body: Sequence[Cells]) -> None:
    """A word above numbers shows a header, and a number above numbers shows that there is none."""
    names = [*map(fold, header)]
    heads = [
        name
        for name, cells in zip(names, body, strict=True)
        if name not in BLANK_WORDS and are_quantities(_first(cells, 8))
    ]
    has_numbers = sum(map(is_quantity, heads)) > len(heads) / 2 and not _is_series(heads)
    if has_numbers or any(re.fullmatch(r"\S+@\S+\.\w+", name) for name in names):
        raise _no_header(place)
    if not heads:
        require_labelled_header(place, header, body)


def require_labelled_header(place: str, header: Sequence[str], body: Sequence[Cells]) -> None:
    """Among labels, a record shows by cells that recur below it, or that look like those below.

    One that recurs is not enough, since a column `smoker` may hold the label `smoker`.
    """
    named = [(name, cells) for name, cells in zip(header, body, strict=True) if fold(name)]
    if not named or len(body[0]) < 2:
        return
    alike = [_looks_like(name, cells) for name, cells in named]
    telling = [
        among(cells.folded, [fold(name)]).any() or (is_alike and len(re.findall(r"\d", name)) > 2)
        for (name, cells), is_alike in zip(named, alike, strict=True)
    ]
    if sum(telling) >= min(2, len(named)) or (any(telling) and all(map(or_, alike, telling))):
        raise _no_header(place)


def _first(cells: Cells, count: int) -> list[str]:
    return [*map(spelt, cells.array[:count].to_pylist())]


def _looks_like(name: str, cells: Cells) -> bool:
    shapes = [_shape(text) for text in _first(cells, SAMPLE) if text.strip()]
    return shapes.count(_shape(name)) > len(shapes) / 10


def _shape(text: str) -> str:
    """`Aa Aa 9` for `Ann Smith 12`."""
    kinds = (
        "9" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c
        for c in text.strip()[:100]
    )
    return re.sub(r"(.)\1+", r"\1", "".join(kinds))


def _is_series(names: Sequence[str]) -> bool:
    """Columns may be numbered, or named after years or wavelengths."""
    numbers = [int(name) for name in names if name.isascii() and name.isdigit()]
    steps = set(np.diff(numbers).tolist())
    is_long = len(numbers) > 2 or numbers in ([0], [0, 1])
    is_even = len(steps) <= 1 and 0 not in steps
    return is_long and is_even and len(numbers) == sum(map(is_quantity, names))


def _no_header(place: str) -> InputError:
    return InputError(
        f"{place}: its first row looks like data, not like the names of the columns. "
        "Put one row of names above the data."
    )
