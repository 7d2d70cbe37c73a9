"""The files that a check writes beside its dossier, each only when asked for."""

import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import permutations
from pathlib import Path

from gatekeeper.data.io.locations import Location
from gatekeeper.errors import InputError
from gatekeeper.model.record import ATTESTATION, REPORT, RESULT
from gatekeeper.model.result import Result
from gatekeeper.report.disclosed import Disclosed
from gatekeeper.report.formats.feedback import feedback_note
from gatekeeper.report.formats.findings import findings_csv
from gatekeeper.report.formats.junit import junit_xml
from gatekeeper.report.formats.markdown import markdown_summary
from gatekeeper.system.files import require_new, require_outside, write_new

# A pipeline writes its summaries again on each run. The stamp tells them from anyone else's file.
_STAMP = b"\n<!-- written by gatekeeper check -->\n"


def dossier_folder(chosen: Path | None, subject: str, tables: Sequence[Location | None]) -> Path:
    """The chosen folder, or a new name that runs in the same second do not share."""
    name = re.sub(r"\W+", "-", subject.partition(".")[0])[:40]
    folder = chosen or Path(f"dossier-{name}-{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}")
    require_new(folder, folder=True)
    require_outside(folder, tables)
    return folder


@dataclass(frozen=True)
class Outputs:
    html: Path | None = None
    junit: Path | None = None
    markdown: Path | None = None
    feedback: Path | None = None
    findings: Path | None = None

    def require_free(self, dossier: Path | None, tables: Sequence[Location | None]) -> None:
        """Call before long work, to refuse early."""
        paths = [path for path in vars(self).values() if path]
        taken = [dossier / name for name in (REPORT, RESULT, ATTESTATION)] if dossier else []
        for path, other in permutations([*paths, *taken], 2):
            if other.resolve().is_relative_to(path.resolve()):
                raise InputError(f"{path}: is needed for two outputs. Give each its own name.")
        for path in paths:
            require_outside(path, tables)
            if path in (self.feedback, self.findings) or not _is_replaceable(path):
                require_new(path)

    def clear(self) -> None:
        """Remove an earlier run's summaries, which a pipeline would publish as this one's."""
        for path in filter(None, (self.html, self.junit, self.markdown)):
            if _is_replaceable(path) and path.stat().st_size:
                path.unlink()

    def write(self, result: Result, shown: Disclosed, templates: Path | None) -> None:
        try:
            self._write(result, shown, templates)
        except BaseException:
            self.clear()
            raise

    def _write(self, result: Result, shown: Disclosed, templates: Path | None) -> None:
        if self.html:
            from gatekeeper.report.formats.templating import render_html

            _write_stamped(self.html, render_html(shown, templates))
        if self.junit:
            _write_stamped(self.junit, junit_xml(shown))
        if self.markdown:
            _write_stamped(self.markdown, markdown_summary(shown))
        if self.feedback:
            write_new(self.feedback, feedback_note(shown))
        if self.findings:
            write_new(self.findings, findings_csv(result), private=True)


def _is_replaceable(path: Path) -> bool:
    return path.is_file() and (not (content := path.read_bytes()) or content.endswith(_STAMP))


def _write_stamped(path: Path, text: str) -> None:
    if _is_replaceable(path):
        path.unlink()
    write_new(path, text.encode() + _STAMP)
