"""Make a release: run a synthesizer plugin, protect what it drew, and fill in what it left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gatekeeper.data.analyses import declared_models
from gatekeeper.data.dataset import Dataset
from gatekeeper.data.declared import load_schema
from gatekeeper.data.io.dtypes import typed_like
from gatekeeper.data.io.folders import digests
from gatekeeper.data.io.frames import FrameDigests
from gatekeeper.data.io.locations import Location, holds_tables
from gatekeeper.data.io.write import require_writable, to_frame, write_dataset
from gatekeeper.data.load import SchemaSource, Source, real_sheets, typed_real
from gatekeeper.data.table import Table
from gatekeeper.errors import InputError, PluginError, near_miss
from gatekeeper.model.guarantee import Guarantee, PrivacySpent
from gatekeeper.model.record import FileDigest
from gatekeeper.model.study import seeded
from gatekeeper.plugin.kinds import PrivateSynthesizer, Protection, Synthesizer
from gatekeeper.plugin.registry import installed
from gatekeeper.synthesis.constraints import constraints_of
from gatekeeper.synthesis.release import (
    as_source,
    with_all_columns,
    with_generalised_labels,
    with_protected_values,
    without_real_names,
)
from gatekeeper.synthesis.repair import enforce
from gatekeeper.system.files import require_outside, staged
from gatekeeper.workflows.private import make_private_release

DEFAULT = "cart"
DEFAULT_FOR_LINKED = "linked"
DEFAULT_PRIVATE = "aim"
MOST_CELLS = 500_000_000


@dataclass(frozen=True)
class SynthesisRequest:
    method: str | None
    rows: int | None
    schema: SchemaSource | None
    seed: int
    sheet: str | None
    encoding: str | None
    settings: Mapping[str, Any]


@dataclass(frozen=True, repr=False)
class Synthesis:
    source: Dataset
    release: Dataset  # named after its synthesizer
    guarantee: Guarantee | None = None


def synthesize(
    real: Source,
    *,
    method: str | None = None,
    rows: int | None = None,
    schema: SchemaSource | None = None,
    seed: int = 0,
    sheet: str | None = None,
    encoding: str | None = None,
    **settings: Any,
) -> pd.DataFrame | dict[str, pd.DataFrame]:
    """Make a release of `rows` people, by default as many as there are.

    The method is `cart` unless named, or `linked` for linked tables, which give a dict. Further
    keywords are the synthesizer's settings. Nothing is written, except that the ledger records a
    differentially private release. Bad input raises a `GatekeeperError`.
    """
    made = _run(real, SynthesisRequest(method, rows, schema, seed, sheet, encoding, settings))
    frames = {name: to_frame(table) for name, table in made.release.tables.items()}
    if isinstance(real, Mapping):
        frames = {name: typed_like(real[name], frame) for name, frame in frames.items()}
        frames |= {name: real[name].copy() for name in made.release.lookups}
    elif isinstance(real, pd.DataFrame):
        frames = {name: typed_like(real, frame) for name, frame in frames.items()}
    else:
        frames |= {name: lookup.to_frame() for name, lookup in made.release.lookups.items()}
    _record(made, FrameDigests(frames))
    is_dict = isinstance(real, Mapping) or len(frames) > 1
    return frames if is_dict else frames[made.release.root.name]


def write_release(
    real: Location, output: Path, request: SynthesisRequest
) -> tuple[Synthesis, PrivacySpent | None]:
    """For its owner's eyes alone, since it has not been checked. Also gives the ε spent so far."""
    require_writable(output, folder=holds_tables(real))
    require_outside(output, [real] if isinstance(real, Path) else [])
    made = _run(real, request)
    if not made.release.has_several_tables:
        require_writable(output)
    with staged(output, private=True) as draft:
        write_dataset(made.release, draft)
        spent = _record(made, digests(draft) if made.guarantee else ())
    return made, spent


def _run(real: Source, request: SynthesisRequest) -> Synthesis:
    schema = load_schema(request.schema, request.encoding)
    read = real_sheets(real, schema, request.sheet)
    source = typed_real(read, schema)
    declared_models(source)  # so that a mistake in one is bad input, whatever the method
    synthesizer = choose_synthesizer(source, request.method, request.settings)
    if not isinstance(synthesizer, PrivateSynthesizer):
        del read
        return Synthesis(source, make_release(source, synthesizer, request.rows, request.seed))
    if request.rows is not None:
        _require_rows(request.rows, MOST_CELLS // len(source.root.columns))
    sheet = read.sheets[source.root.name]
    release = make_private_release(source, sheet, synthesizer, request.rows, request.seed)
    return Synthesis(source, release, synthesizer.guarantee(source.root))


def _record(made: Synthesis, files: Sequence[FileDigest]) -> PrivacySpent | None:
    """Before the release appears, so that no ε is spent without an entry in the ledger."""
    if made.guarantee is None:
        return None
    from gatekeeper.trust.ledger.recording import record_private_release
    from gatekeeper.trust.ledger.sources import evidence_for

    record_private_release(made.source, files, made.guarantee)
    return evidence_for(made.source, None).privacy_spent


def choose_synthesizer(
    real: Dataset, method: str | None = None, settings: Mapping[str, Any] | None = None
) -> Synthesizer:
    """The named synthesizer, with the schema's settings and, over those, the given ones."""
    catalogue, settings = installed().synthesizers, settings or {}
    for name in real.schema.synthesis.keys() - catalogue.classes.keys():
        hint = near_miss(name, catalogue.classes)
        raise InputError(f"The schema has settings for '{name}', which is no synthesizer. {hint}")
    budget = {"epsilon", "delta"} & settings.keys()
    if method is None:
        method = DEFAULT_PRIVATE if budget else DEFAULT_FOR_LINKED if _is_linked(real) else DEFAULT
    settings = overlaid(real.schema.synthesis.get(method, {}), settings)
    kind = catalogue.classes.get(method)
    if kind and budget - kind.model_fields.keys():
        raise InputError(
            f"'{method}' is not differentially private, so it takes no epsilon or delta. "
            f"Use --method {DEFAULT_PRIVATE}."
        )
    if kind and issubclass(kind, PrivateSynthesizer) and "epsilon" not in settings:
        raise InputError(f"'{method}' needs a privacy budget. Give one, such as --epsilon 1.")
    return catalogue.build(method, settings)


def overlaid(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Settings merged key by key, at every depth. The last layer wins."""
    merged: dict[str, Any] = {}
    for key, value in (setting for layer in layers for setting in layer.items()):
        nested = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
        merged[key] = overlaid(merged[key], value) if nested else value
    return merged


def make_release(real: Dataset, synthesizer: Synthesizer, people: int | None, seed: int) -> Dataset:
    """Every table and column of `real`, for that many new people, or as many as it has."""
    people = real.root.people if people is None else people
    _require_possible(real, synthesizer, people)
    made = synthesizer.synthesize(real, people, seeded(seed, "synthesis"))
    for name in real.tables.keys() - made.tables.keys():
        raise PluginError(f"The synthesizer '{synthesizer.name}' left out the table '{name}'.")
    rng = seeded(seed, "protection")
    tables = {n: _protected(real, n, made.tables[n], synthesizer, rng) for n in real.tables}
    if synthesizer.protection is Protection.ENGINE:
        tables = without_real_names(real, tables)
    tables = {name: with_all_columns(real.tables[name], table) for name, table in tables.items()}
    return Dataset(tables, real.schema, synthesizer.name, lookups=real.lookups)


def _protected(
    source: Dataset, name: str, made: Table, synthesizer: Synthesizer, rng: np.random.Generator
) -> Table:
    real = source.tables[name]
    made = as_source(real, made, synthesizer.name)
    if synthesizer.protection is Protection.ENGINE:
        made = with_protected_values(real, made, rng)
    if synthesizer.protection is not Protection.NONE:
        made = with_generalised_labels(real, made, source.lookups, rng)
    # One that protects its own values has drawn its own spans, and knows which to keep.
    is_own = synthesizer.protection is Protection.OWN
    return enforce(real, made, rng, requirements=constraints_of(real) if is_own else None)


def _is_linked(real: Dataset) -> bool:
    return len(real.tables) > 1 or real.root.people < len(real.root)


def _require_possible(real: Dataset, synthesizer: Synthesizer, people: int) -> None:
    if _is_linked(real) and not synthesizer.linked:
        raise InputError(
            f"'{synthesizer.name}' makes one row for each person, and {real.name} has more. "
            f"Use the method '{DEFAULT_FOR_LINKED}'."
        )
    if not any(table.features for table in real.tables.values()):
        raise InputError(
            f"{real.name}: has only identifiers and free text, so there is nothing to synthesize. "
            "If a column holds categories or numbers, declare its type in a schema."
        )
    cells = sum(len(table) * len(table.columns) for table in real.tables.values())
    _require_rows(people, MOST_CELLS * real.root.people // cells)


def _require_rows(people: int, most: int) -> None:
    if not isinstance(people, int | np.integer) or not 1 <= people <= most:
        raise InputError(f"The number of rows must be a whole number from 1 to {most:,}.")
