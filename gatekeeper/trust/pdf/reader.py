"""pyHanko's PDF reader, in time linear in a document's objects."""

from io import BytesIO

from pyhanko.pdf_utils.decode_limits import DecodePurpose
from pyhanko.pdf_utils.generic import PdfObject, Reference, StreamObject, read_object
from pyhanko.pdf_utils.reader import PdfFileReader


class Reader(PdfFileReader):
    """WeasyPrint packs thousands of objects in one stream, whose index pyHanko parses for each."""

    def __init__(self, pdf: bytes) -> None:
        self._unpacked: dict[int, tuple[bytes, dict[int, int]]] = {}
        super().__init__(BytesIO(pdf), strict=False)  # `numbering` says why

    def _get_object_from_stream(self, idnum: int, stmnum: int, idx: int) -> PdfObject:
        if stmnum not in self._unpacked:
            self._unpacked[stmnum] = self._unpack(stmnum)
        content, offsets = self._unpacked[stmnum]
        stream = BytesIO(content)
        stream.seek(offsets[idnum])
        return read_object(stream, Reference(idnum, 0, self))

    def _unpack(self, number: int) -> tuple[bytes, dict[int, int]]:
        packed = Reference(number, 0, self).get_object()
        assert isinstance(packed, StreamObject)
        content, first = packed.read_data(DecodePurpose.OBJECT_STREAM), packed["/First"]
        index = [int(word) for word in content[:first].split()]
        return content[first:], dict(zip(index[::2], index[1::2], strict=True))
