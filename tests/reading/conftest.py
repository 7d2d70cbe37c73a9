import pytest

from gatekeeper.data.load import read_like, read_real
from gatekeeper.data.schema import Schema


@pytest.fixture
def saved(tmp_path):
    """Write text or bytes to a file, and give its path."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def _page(cells, separator):
    rows = (f'{n % 3}.5{separator}"{cell}"' for n, cell in enumerate(cells))
    return "\n".join([f"other{separator}x", *rows])


@pytest.fixture
def column(saved):
    """The real table that has these cells in its column `x`."""

    def read(cells, separator=",", **declared):
        schema = Schema.model_validate({"columns": {"x": declared}})
        return read_real(saved(_page(cells, separator)), schema).root

    return read


@pytest.fixture
def released(saved):
    """A release with these cells in its column `x`, read like a source with those."""

    def read(real, cells):
        source = read_real(saved(_page(real, ",")))
        return read_like(saved(_page(cells, ","), "release.csv"), source).root

    return read
