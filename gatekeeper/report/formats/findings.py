"""Which rows were flagged. This points at real people, so it is for the custodian alone."""

import csv
import io

from gatekeeper.model.result import Result
from gatekeeper.report.wording import printable


def findings_csv(result: Result) -> str:
    """Rows are numbered from 1, and the header is not counted."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(("measure", "table", "source", "real_row", "synthetic_row"))
    for flagged in result.findings.flagged:
        table = flagged.table or result.study.real.root.name
        place = (_text(flagged.measure.name), _text(table), flagged.source)
        pairs = zip(flagged.real_rows, flagged.release_rows, strict=True)
        writer.writerows((*place, real + 1, synthetic + 1) for real, synthetic in pairs)
    return text.getvalue()


def _text(name: str) -> str:
    """A spreadsheet would run a name that starts like a formula."""
    cell = printable(name).strip()
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@")) else cell
