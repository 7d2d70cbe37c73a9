"""What makes two releases the same: their bytes, and in a folder the files' names too."""

import hashlib
from collections.abc import Sequence

from gatekeeper.data.io.folders import digests
from gatekeeper.data.io.locations import Location
from gatekeeper.errors import UntrustedError
from gatekeeper.model.record import FileDigest


def release_id(files: Sequence[FileDigest]) -> str | None:
    """A lone file's SHA-256, or that of a list of several."""
    if len(files) < 2:
        return files[0].sha256 if files else None
    listing = "".join(sorted(f"{file.sha256}  {file.name}\0" for file in files))
    return hashlib.sha256(listing.encode(errors="surrogateescape")).hexdigest()


def require_same(path: Location, signed: Sequence[FileDigest]) -> None:
    if not signed:
        raise UntrustedError(f"The document names no release's file, so it cannot clear {path}.")
    found = digests(path)
    if release_id(found) == release_id(signed):
        return
    differing = {(f.name, f.sha256) for f in found} ^ {(f.name, f.sha256) for f in signed}
    if path.is_dir() or len(signed) > 1:
        names = sorted({name for name, _ in differing})
        detail = f"These files are changed, added or missing: {', '.join(names[:10])}."
    else:
        detail = f"Its SHA-256 is {found[0].sha256}, and the document names {signed[0].sha256}."
    raise UntrustedError(f"{path}: is not the release that the document is for. {detail}")
