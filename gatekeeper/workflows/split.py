"""Cut the real data in two, and note it in the ledger. Both parts appear, or neither does."""

from dataclasses import replace
from pathlib import Path

from gatekeeper.data.io.folders import digests
from gatekeeper.data.io.locations import Location, holds_tables
from gatekeeper.data.io.write import require_writable
from gatekeeper.data.load import real_sheets, typed_real
from gatekeeper.data.schema import Schema
from gatekeeper.data.split import draw
from gatekeeper.errors import InputError
from gatekeeper.system.files import require_outside, staged_together
from gatekeeper.trust.ledger.recording import record_split
from gatekeeper.workflows.dossier import prepare_to_sign


def split(
    real: Location,
    train: Path,
    holdout: Path,
    *,
    size: float,
    schema: Schema,
    sheet: str | None,
    seed: int,
) -> tuple[int, int, tuple[str, ...]]:
    """Returns how many people each part has, and what the source holds that neither does."""
    places, folder = (train.resolve(), holdout.resolve()), holds_tables(real)
    if places[0].is_relative_to(places[1]) or places[1].is_relative_to(places[0]):
        raise InputError("Give --train and --holdout separate places.")
    for path in (train, holdout):
        require_outside(path, [real] if isinstance(real, Path) else [])
        require_writable(path, folder=folder)
    read = real_sheets(real, schema, sheet)
    source = typed_real(read, schema)
    parts = draw(read, source, size, seed)
    prepare_to_sign()
    with staged_together([train, holdout], private=True) as drafts:
        written = []
        for part, draft in zip(parts, drafts, strict=True):
            part.write(read, draft, folder=folder)
            written.append(replace(part.of(source), files=digests(draft)))
        record_split(*written)
    return parts[0].people, parts[1].people, source.unexamined
