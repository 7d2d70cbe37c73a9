"""The encoding of a text file: Unicode, Windows-1252 or the one that the user names.

No detector tells all code pages apart, and names read in the wrong one escape every search. So
the only guess is whether Windows-1252 is believable. Any other code page must be named.
"""

import re
from contextlib import suppress
from itertools import islice

import pyarrow as pa

from gatekeeper.errors import InputError

WESTERN = "cp1252"
# Against the detector's best guess. In trials, most other code pages scored under 0.5.
LEAST_CONFIDENCE = 0.75
# A few names are too little for a detector, so the accents of one Western language will also do.
_ACCENTS = ("äöüßé", "àâçéèêëîïôœùûü", "áéíñóúü", "àáâãçéêíóôõú", "àèéìòù", "åäæöøé", "áæðéíóöúýþ")
FEW_LETTERS = 3  # from other languages, as in Sjögren and Ménière
# A cell without any ASCII, three accents in a row, or a sign or a capital inside a word.
_NOT_WESTERN = r"(?m)^[^\n!-~]+$|[À-ÿ]{3}|[a-z]{3}[³¹º]|[a-z][^\0-\x7fß-ÿ’–—…œš\xa0·][a-z]|\ufffd"
_SAMPLE = 65_536


def as_utf8(place: str, content: bytes, named: str | None) -> bytes:
    if b"\0" not in content and _is_utf8(content):
        return content.removeprefix(b"\xef\xbb\xbf")
    return decoded(place, content, encoding_of(place, content, named)).encode()


def encoding_of(place: str, content: bytes, named: str | None) -> str:
    is_wide = b"\0" in content
    if not is_wide and _is_utf8(content):
        return "utf-8"
    if named and not is_wide:
        return named
    import chardet

    cells = [content[:_SAMPLE]] if is_wide else _cells_beyond_ascii(content)
    guesses = chardet.detect_all(b" ".join(cells), ignore_threshold=True)
    scores = {guess["encoding"] or "": guess["confidence"] for guess in guesses}
    best = next(iter(scores))
    if is_wide and not best.lower().startswith(("utf-16", "utf-32")):
        raise InputError(
            f"{place}: is not a table in a known format, nor text. Export it again as CSV in UTF-8."
        )
    if is_wide:
        return best
    if any(map(_is_utf8, cells)):
        raise _unknown(place, "is partly in UTF-8 and partly not. Mend it")
    if not _is_western(cells, scores):
        hint = f" (it may be {best})" if best else ""
        raise _unknown(
            place, f"is not in UTF-8, nor plainly in Windows-1252{hint}. Save it as UTF-8"
        )
    return WESTERN


def decoded(place: str, content: bytes, encoding: str) -> str:
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise InputError(
            f"'{encoding}' is not the name of an encoding. Give one such as cp1251 or gbk."
        ) from None
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
    raise _unknown(place, f"line {line} is not in {encoding}. Mend it")


def _unknown(place: str, fault: str) -> InputError:
    return InputError(f"{place}: {fault}, or name its encoding with --encoding.")


def _is_utf8(content: bytes) -> bool:
    """Arrow checks it in place, where Python would make a copy."""
    ends = pa.array([0, len(content)], pa.int64()).buffers()[1]
    text = pa.Array.from_buffers(pa.large_string(), 1, [None, ends, pa.py_buffer(content)])
    with suppress(pa.ArrowInvalid):
        text.validate(full=True)
        return True
    return False


def _cells_beyond_ascii(content: bytes) -> list[bytes]:
    """Only these tell code pages apart. Among a table's digits, a detector would miss them."""
    starts = islice(re.finditer(rb"[\x80-\xff][^\r\n]*", content), 5000)
    lines = (content[max(found.start() - 40, 0) : found.end()][:2000] for found in starts)
    cells = re.split(rb'[,;|\t"\r\n]', re.sub(rb"\d+", b"0", b"\n".join(lines)))
    return [cell for cell in dict.fromkeys(cells) if not cell.isascii()]


def _is_western(cells: list[bytes], scores: dict[str, float]) -> bool:
    sample = b"\n".join(cells)
    text = sample.decode(WESTERN, "replace")
    words = set(re.findall(r"[^\W\d]+", text.lower()))
    accented = [letter for word in words for letter in word if letter > "\xbf"]
    foreign = min(sum(letter not in own for letter in accented) for own in _ACCENTS)
    if foreign <= FEW_LETTERS and not re.search(_NOT_WESTERN, text):
        return True
    alike = (s for name, s in scores.items() if name and sample.decode(name, "replace") == text)
    return max(alike, default=-1) >= LEAST_CONFIDENCE * max(scores.values())
