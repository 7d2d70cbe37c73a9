"""Charts and tables as they may be shown: binned, pooled and rounded, with no row in them."""

from typing import Annotated, Literal

from pydantic import Field

from gatekeeper.exhibits import Side
from gatekeeper.model.measurement import Unit
from gatekeeper.model.record import Stored
from gatekeeper.model.verdict import Group
from gatekeeper.report.figure import Count, Figure, Omitted

Curve = tuple[tuple[float, float], ...]
Matrix = tuple[tuple[float | None, ...], ...]


class Chart(Stored):
    title: str
    how_to_read: str
    group: Group
    about: Omitted[str] = ""
    table: Omitted[str | None] = None


class Bins(Stored):
    """Equal steps with both ends open. Neighbours are pooled until each has enough people."""

    edges: tuple[str, ...]  # between the steps
    below: Omitted[str] = ""  # where each step is one whole number: the one under the first edge
    widths: tuple[int, ...]  # of each bin, in steps
    shares: dict[Side, tuple[float, ...]]
    heap: Omitted[str] = ""  # a value so common that it is kept out of the bins
    heap_shares: Omitted[dict[Side, float]] = {}


class Level(Stored):
    label: str
    rows: dict[Side, Count]


class Summary(Stored):
    mean: str
    sd: str
    trimmed: Omitted[bool | None] = None  # in dossiers without noise: outliers are left out


class Profile(Stored):
    """One column, on both sides."""

    name: str
    unit: Omitted[str] = ""
    summaries: Omitted[dict[Side, Summary]] = {}
    bins: Omitted[Bins | None] = None
    levels: Omitted[tuple[Level, ...]] = ()  # a category's labels; a number's blanks and codes
    figures: Omitted[dict[str, float]] = {}

    @property
    def is_trimmed(self) -> bool:
        return any(summary.trimmed for summary in self.summaries.values())


class Profiles(Chart):
    kind: Literal["profiles"] = "profiles"
    rows: dict[Side, int]
    columns: tuple[Profile, ...]  # worst first


class Distribution(Chart):
    kind: Literal["distribution"] = "distribution"
    axis: str
    bins: Bins


class Density(Chart):
    kind: Literal["density"] = "density"
    shades: dict[Side, tuple[str, ...]]  # a digit for each cell; 0 is fewer than ten people


class Curves(Chart):
    kind: Literal["curves"] = "curves"
    points: dict[Side, Curve]


class Associations(Chart):
    kind: Literal["associations"] = "associations"
    names: tuple[str, ...]
    partial: bool  # some columns are left out, as differing less or hardly varying
    matrices: dict[Side, Matrix]


class Comparison(Chart):
    kind: Literal["comparison"] = "comparison"
    axis: str
    unit: Unit
    bars: dict[str, dict[Side, Figure]]
    partial: bool  # some bars are left out, as too small a group or for room


class Events(Chart):
    kind: Literal["events"] = "events"
    axis: str
    people: tuple[tuple[float, ...], ...]


class Forest(Chart):
    kind: Literal["forest"] = "forest"
    axis: str
    is_ratio: bool
    terms: dict[str, dict[Side, Figure]]
    partial: bool  # some terms are left out, as too small a group or for room


class Survival(Chart):
    kind: Literal["survival"] = "survival"
    axis: str
    groups: dict[str, dict[Side, Curve]]
    partial: bool  # some curves are left out, as having too few events or for room


class Withheld(Chart):
    kind: Literal["withheld"] = "withheld"
    reason: str


AnyChart = Annotated[
    Profiles
    | Distribution
    | Density
    | Curves
    | Associations
    | Comparison
    | Events
    | Forest
    | Survival
    | Withheld,
    Field(discriminator="kind"),
]
