"""The processor's instruction that looks up each byte of a vector in a small table."""

# numba and llvmlite ship no annotations for their extension points.
# mypy: disable-error-code="import-untyped, misc, untyped-decorator"

from collections.abc import Sequence
from typing import Any

from llvmlite import binding, ir
from numba import config, types
from numba.extending import intrinsic

from gatekeeper.stats.simd import INDEX, WIDTH, Vector, call

_BYTE = ir.IntType(8)
# By the feature that it needs: its name, the entries in its table, and the bytes that it takes.
INSTRUCTIONS = {
    "+avx512vbmi": ("llvm.x86.avx512.permvar.qi.512", 64, 64),
    "+avx512bw": ("llvm.x86.avx512.pshuf.b.512", 16, 64),
    "+avx2": ("llvm.x86.avx2.pshuf.b", 16, 32),
    "+ssse3": ("llvm.x86.ssse3.pshuf.b.128", 16, 16),
    "+neon": ("llvm.aarch64.neon.tbl1.v16i8", 16, 16),
}


def _features() -> list[str]:
    """Those that numba compiles for."""
    if binding.get_process_triple().startswith(("aarch64", "arm64")):
        return ["+neon"]  # all have it, though not every system lists it
    given = getattr(config, "CPU_FEATURES", None)
    features = (binding.get_host_cpu_features().flatten() if given is None else given).split(",")
    return [f for f in features if getattr(config, "ENABLE_AVX", True) or "avx" not in f]


_CHOSEN = next((INSTRUCTIONS[f] for f in INSTRUCTIONS if f in _features()), ("", 16, 16))
ENTRIES = _CHOSEN[1]
NO_ENTRY = 0x80  # finds 0 in a table of 16. A table of 64 holds every bin, so it never meets one


def _picked(builder: Any, left: Any, right: Any, places: Sequence[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.VectorType(INDEX, len(places))(list(places)))


def look_up(builder: Any, table: Any, codes: Any, instruction: tuple[str, int, int]) -> Any:
    name, entries, width = instruction
    table, found = _picked(builder, table, table, [p % entries for p in range(width)]), []
    for start in range(0, WIDTH, width):
        part = _picked(builder, codes, codes, range(start, start + width))
        both = (table, part)
        found.append(call(builder, name, part.type, *both) if name else _one_by_one(builder, *both))
    while len(found) > 1:
        pairs = zip(found[::2], found[1::2], strict=True)
        found = [_picked(builder, *pair, range(2 * found[0].type.count)) for pair in pairs]
    return found[0]


def _one_by_one(builder: Any, table: Any, codes: Any) -> Any:
    for place in map(INDEX, range(codes.type.count)):
        code = builder.extract_element(codes, place)
        entry = builder.extract_element(table, builder.and_(code, _BYTE(table.type.count - 1)))
        entry = builder.select(builder.icmp_signed("<", code, _BYTE(0)), _BYTE(0), entry)
        codes = builder.insert_element(codes, entry, place)
    return codes


@intrinsic
def plus_entries(typing: Any, total: Any, table: Any, codes: Any) -> Any:
    """`total + table[codes]`, and at most 255."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        found = look_up(builder, values[1], values[2], _CHOSEN)
        return call(builder, f"llvm.uadd.sat.v{WIDTH}i8", found.type, values[0], found)

    return Vector(types.uint8, WIDTH)(total, table, codes), code
