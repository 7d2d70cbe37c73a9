"""Rules for the object numbers of an appended revision.

pyHanko's strict mode refuses what poppler writes: it takes the unlisted number of an earlier
cross-reference stream for a free one, and gives the field's blank appearance a new generation.
Its lenient mode lets a revision displace any object that way. These rules allow those two alone.
"""

from collections.abc import Iterable

from pyhanko.pdf_utils.reader import HistoricalResolver
from pyhanko.sign.diff_analysis import ReferenceUpdate, WhitelistRule
from pyhanko.sign.fields import enumerate_sig_fields


class UnusedNumbers(WhitelistRule):
    def apply(self, old: HistoricalResolver, new: HistoricalResolver) -> Iterable[ReferenceUpdate]:
        taken = _generations(old)
        written = new.reader.xrefs.explicit_refs_in_revision(new.revision)
        gaps = (r for r in written if r.idnum not in taken and not old.is_ref_unassignable(r))
        return map(ReferenceUpdate, gaps)


def displaces_nothing(old: HistoricalResolver, new: HistoricalResolver, field: str | None) -> bool:
    """`field` is the one that the new revision signs."""
    tables, before = new.reader.xrefs, _generations(old)
    renewed = {
        reference.idnum
        for reference in tables.explicit_refs_in_revision(new.revision)
        if reference.generation != before.get(reference.idnum, 0)
    }
    # An object beyond the declared size would count as new in the next revision.
    is_declared = max(_generations(new)) < tables.get_xref_container_info(new.revision).size
    return is_declared and not tables.hybrid_xrefs_present and renewed <= _blank(old, field)


def _generations(revision: HistoricalResolver) -> dict[int, int]:
    return {
        reference.idnum: reference.generation
        for earlier in range(revision.revision + 1)
        for reference in revision.reader.xrefs.explicit_refs_in_revision(earlier)
    }


def _blank(revision: HistoricalResolver, field: str | None) -> set[int]:
    widgets = (w.get_object() for name, _, w in enumerate_sig_fields(revision) if name == field)
    return {widget["/AP"].raw_get("/N").idnum for widget in widgets if "/AP" in widget}
