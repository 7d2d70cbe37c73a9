"""Count the labels that a query shares with 1,024 rows at once, in a bitmap index.

Each label has a bit for each row, and the counts are kept bit by bit too (O'Neil and Quass 1997).
Nothing is pruned, so beyond MOST_ROWS the tree is quicker.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gatekeeper.data.table import Floats, Ints
from gatekeeper.stats.compiled import compiled, inlined
from gatekeeper.stats.search.keys import NO_KEY
from gatekeeper.stats.search.passes import BLOCK
from gatekeeper.stats.search.points import Combine, Points
from gatekeeper.stats.simd import NARROW, aligned, as_bits, item, load, lowest_bit, repeat, store
from gatekeeper.workers import run_blocks

MOST_ROWS = 2**17
MOST_BYTES = 2**26
_MOST_COLUMNS = 63  # as a count has six bits
_ROWS = 64 * NARROW
_STEP = 4  # columns that are added up before anything is carried


class _Index(NamedTuple):
    bitmaps: Ints  # runs of _ROWS rows, by labels, by words. No row has label 0
    person: Ints


def fewest_differences(queries: Points, reference: Points, other_people: bool) -> Floats | None:
    """Each query's Hamming distance to its nearest row, or None where that is for the tree."""
    if not _suits(queries, reference):
        return None
    columns, rows = len(reference.names), np.arange(len(reference))
    labels = np.zeros((columns + -columns % _STEP, len(rows) + len(queries)), np.int64)
    count = 1
    for column in range(columns):
        cells = np.append(reference.low[:, column], queries.low[:, column])
        numbers, distinct = pd.factorize(cells)
        labels[column], count = count + numbers, count + len(distinct)
    runs = -(-len(rows) // _ROWS)
    if runs * count * _ROWS // 8 > MOST_BYTES:
        return None
    index = _Index(aligned(np.int64, runs, count, NARROW), reference.person.astype(np.int64))
    words, bits = rows // _ROWS * count * NARROW + rows % _ROWS // 64, 1 << rows % 64
    for own in labels[:columns, : len(rows)]:
        np.add.at(index.bitmaps.ravel(), words + own * NARROW, bits)
    left_out = queries.person.astype(np.int64) if other_people else np.full(len(queries), NO_KEY)
    starts = range(4 * BLOCK, len(queries), 4 * BLOCK)
    blocks = zip(
        np.split(labels[:, len(rows) :].T, starts), np.split(left_out, starts), strict=True
    )
    return columns - np.concatenate(run_blocks("Searching", _answer, index, [*blocks]), dtype=float)


def _suits(queries: Points, reference: Points) -> bool:
    """With two people, every query has some row to be compared with."""
    return bool(
        queries.combine is Combine.SUM
        and len(reference) <= MOST_ROWS
        and 0 < len(reference.names) <= _MOST_COLUMNS
        and np.ptp(reference.person)
        and (queries.cap == 1).all()
        and not queries.floor.any()
        and all(side.high.max() < 0 for side in (queries, reference))
    )


def _answer(index: _Index, block: tuple[Ints, Ints]) -> Ints:
    most = np.zeros(len(block[0]), np.int64)
    _raise_most(index, block[0].copy(), block[1].copy(), most, aligned(np.int64, NARROW))
    return most


@inlined
def _majority(a: Any, b: Any, c: Any) -> Any:
    return a & b | c & (a | b)


@inlined
def _add(a: Any, b: Any, c: Any) -> tuple[Any, Any]:
    """The sum's lower bit, and its carry."""
    return a ^ b ^ c, _majority(a, b, c)


@inlined
def _counts(bitmaps: Ints, run: int, labels: Ints, query: int) -> tuple[Any, ...]:
    """The bits of how many of the query's labels each row has, lowest first."""
    ones = twos = fours = eights = sixteens = rest = repeat(np.int64(0), NARROW)
    first = run * bitmaps.shape[1]
    for at in range(query * labels.shape[1], (query + 1) * labels.shape[1], _STEP):
        a = load(bitmaps, (first + item(labels, at)) * NARROW, NARROW)
        b = load(bitmaps, (first + item(labels, at + 1)) * NARROW, NARROW)
        c = load(bitmaps, (first + item(labels, at + 2)) * NARROW, NARROW)
        d = load(bitmaps, (first + item(labels, at + 3)) * NARROW, NARROW)
        ones, one = _add(ones, a, b)
        ones, other = _add(ones, c, d)
        twos, carry = _add(twos, one, other)
        fours, carry = fours ^ carry, fours & carry
        eights, carry = eights ^ carry, eights & carry
        sixteens, rest = sixteens ^ carry, rest | sixteens & carry
    return ones, twos, fours, eights, sixteens, rest


@inlined
def _above(counts: tuple[Any, ...], number: int) -> Any:
    above = repeat(np.int64(0), NARROW)
    for bit in range(len(counts)):
        above = _majority(above, counts[bit], repeat((number >> bit & 1) - 1, NARROW))
    return above


@compiled
def _raise_most(index: _Index, labels: Ints, left_out: Ints, most: Ints, words: Ints) -> None:
    """To the most labels that each query shares with a row that is not left out."""
    bitmaps, person = index
    for run in range(len(bitmaps)):
        for query in range(len(labels)):
            counts = _counts(bitmaps, run, labels, query)
            better = _above(counts, item(most, query))
            while as_bits(better == 0) != 2**NARROW - 1:
                store(words, 0, better)
                word = lowest_bit(~as_bits(better == 0))
                bits = item(words, word)
                if item(person, run * _ROWS + 64 * word + lowest_bit(bits)) == left_out[query]:
                    store(words, word, bits & (bits - 1))
                    better = load(words, 0, NARROW)
                else:
                    most[query] += 1
                    better = better & _above(counts, item(most, query))
