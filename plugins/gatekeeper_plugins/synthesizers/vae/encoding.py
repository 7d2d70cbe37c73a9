"""From facets to the numbers that the networks see, and from the decoder's output to places."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gatekeeper.plugin import Floats, Ints
from gatekeeper_plugins.synthesizers.facets import Facet, in_classes

Singles = NDArray[np.float32]

_FEW_AMOUNTS = 10
_CLASSES = 64
_FITTING_ROUNDS = 20


@dataclass(frozen=True)
class Block:
    """A facet's cells: one normal score, or an indicator of each class but the first."""

    facet: Facet
    sizes: Ints | None  # of the classes
    cells: slice

    def places(self, decoded: Floats, rng: np.random.Generator) -> Ints:
        if self.sizes is None:
            ranks = decoded[:, 0].argsort().argsort()
            return np.sort(rng.integers(len(self.facet.rows), size=len(decoded)))[ranks]
        return in_classes(self.sizes, _shifted(np.pad(decoded, ((0, 0), (1, 0))), self.sizes), rng)


@dataclass(frozen=True)
class Encoding:
    blocks: Sequence[Block]

    @classmethod
    def of(cls, facets: Sequence[Facet]) -> "Encoding":
        blocks, start = [], 0
        for facet in facets:
            scaled = facet.ordered and len(facet.counts) > _FEW_AMOUNTS
            sizes = None if scaled else facet.class_sizes(_CLASSES)
            stop = start + (1 if sizes is None else len(sizes) - 1)
            blocks.append(Block(facet, sizes, slice(start, stop)))
            start = stop
        return cls(blocks)

    @property
    def width(self) -> int:
        return int(self.blocks[-1].cells.stop)

    def cells(self, rows: int) -> Singles:
        """NaN where a row lacks the facet."""
        cells = np.full((rows, self.width), np.nan, dtype=np.float32)
        for block in self.blocks:
            cells[block.facet.rows, block.cells] = (
                block.facet.scores()[:, None]
                if block.sizes is None
                else np.eye(len(block.sizes))[:, 1:].repeat(block.sizes, axis=0)
            )
        return cells

    def support(self) -> Ints:
        """For each cell, the people on its smaller side."""
        return np.concatenate(
            [
                [len(block.facet.rows)]
                if block.sizes is None
                else np.minimum(block.sizes, len(block.facet.rows) - block.sizes)[1:]
                for block in self.blocks
            ]
        )

    def softmaxes(self) -> Singles:
        """Which cells (rows) belong to which softmax (columns)."""
        spans = [block.cells for block in self.blocks if block.sizes is not None]
        members = np.zeros((self.width, len(spans)), dtype=np.float32)
        for softmax, span in enumerate(spans):
            members[span, softmax] = 1
        return members

    def places(self, decoded: Singles, rng: np.random.Generator) -> dict[Facet, Ints]:
        """`decoded` holds normal scores, noise included, and logits.

        The sampler favours some kinds of people, so each facet is brought back to its real
        distribution: scores by their ranks, and logits by a shift that is the same for all rows.
        """
        places: dict[Facet, Ints] = {}
        for block in self.blocks:
            wanted = block.facet.applies(places, len(decoded))
            places[block.facet] = np.zeros(len(decoded), np.int64)
            if wanted.any():
                cells = decoded[wanted, block.cells].astype(np.float64)
                places[block.facet][wanted] = block.places(cells, rng)
        return places


def _shifted(logits: Floats, sizes: Ints) -> Floats:
    """Iterative proportional fitting, so that the classes are expected in the given proportions."""
    chances = np.exp((logits - logits.max(axis=1, keepdims=True)).clip(min=-30))
    for _ in range(_FITTING_ROUNDS):
        chances /= chances.sum(axis=1, keepdims=True)
        chances *= sizes / chances.sum(axis=0)
    return np.asarray(np.log(chances))
