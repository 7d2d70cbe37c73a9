"""What rendering hands to signing."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Box:
    """A place on a page, counted from 0, in PDF points from the bottom left corner."""

    page: int
    left: float
    bottom: float
    right: float
    top: float


@dataclass(frozen=True, repr=False)
class Document:
    pdf: bytes
    signature_boxes: Mapping[str, Box] = field(default_factory=dict)  # for each approver's role
