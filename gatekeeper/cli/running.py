"""What `check`, `compare` and `audit` do alike, before and during their work."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from gatekeeper.cli.progress import showing_progress
from gatekeeper.report.formats.pdf_worker import require_pdfs
from gatekeeper.workflows.dossier import prepare_to_sign


@contextmanager
def running(
    folder: Path | None, scheduler: str | None, roles: Iterable[str] = ()
) -> Iterator[None]:
    """Refuse early where the dossier could not be made; then show progress."""
    if folder:
        require_pdfs()
    prepare_to_sign(roles)
    with ExitStack() as stack:
        if scheduler:
            from gatekeeper.cluster import on_cluster

            stack.enter_context(on_cluster(scheduler))
        stack.enter_context(showing_progress())
        yield
