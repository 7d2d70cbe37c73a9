"""Draft a schema from the real data."""

from pathlib import Path

from gatekeeper.data.draft import drafted
from gatekeeper.data.io.locations import Location
from gatekeeper.data.load import read_real
from gatekeeper.data.schema import Schema
from gatekeeper.system.files import require_new, require_outside, write_new


def draft_schema(real: Location, schema: Schema, sheet: str | None, output: Path | None) -> str:
    """Returns the draft, and writes it to `output` if there is one."""
    if output:
        require_new(output)
        require_outside(output, [real] if isinstance(real, Path) else [])
    text = drafted(read_real(real, schema, sheet))
    if output:
        write_new(output, text)
    return text
