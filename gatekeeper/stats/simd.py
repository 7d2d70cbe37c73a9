"""A numba type for numbers that are worked on at once, with the usual operators.

Loops over arrays keep their running totals in memory, while this type stays in vector registers.
Every array here must be contiguous, and is taken as flat.
"""

# numba and llvmlite ship no annotations for their extension points.
# mypy: disable-error-code="import-untyped, misc, untyped-decorator"

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

WIDTH = 64
NARROW = 16
INDEX = ir.IntType(32)
_CACHE_LINE = 64


def aligned(kind: type[np.generic], *shape: int) -> NDArray[Any]:
    """Zeros. A load that straddles two cache lines costs double."""
    size = int(np.prod(shape)) * np.dtype(kind).itemsize
    room = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -room.ctypes.data % _CACHE_LINE
    return room[start : start + size].view(kind).reshape(shape)


class Vector(types.Type):
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Vector({dtype}, {width})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.width))


def call(builder: Any, name: str, returns: Any, *values: Any) -> Any:
    """One of LLVM's own functions."""
    kind = ir.FunctionType(returns, [value.type for value in values])
    return builder.call(get_or_insert_function(builder.module, kind, name), values)


def _spread(context: Any, builder: Any, value: Any, given: Any, wanted: Vector) -> Any:
    """A vector as it is, or one number in every place."""
    if isinstance(given, Vector):
        return value
    zeros, places = context.get_constant_null(wanted), ir.VectorType(INDEX, wanted.width)
    number = context.cast(builder, value, given, wanted.dtype)
    first = builder.insert_element(zeros, number, INDEX(0))
    return builder.shuffle_vector(first, zeros, places(None))


def _define(symbol: Callable[..., Any], on_floats: str, on_integers: str) -> None:
    """For vectors, or a vector and a number, from an instruction's name or a comparison's sign."""
    compares = not on_integers.isidentifier()

    @type_callable(symbol)
    def typed(context: Any) -> Any:
        def result(left: Any, right: Any) -> Any:
            vector = left if isinstance(left, Vector) else right
            if isinstance(vector, Vector):
                return Vector(types.boolean, vector.width) if compares else vector
            return None

        return result

    @lower_builtin(symbol, Vector, Vector)
    @lower_builtin(symbol, Vector, types.Number)
    @lower_builtin(symbol, types.Number, Vector)
    def lowered(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = next(kind for kind in signature.args if isinstance(kind, Vector))
        pairs = zip(values, signature.args, strict=True)
        left, right = (_spread(context, builder, *pair, vector) for pair in pairs)
        if isinstance(vector.dtype, types.Float):
            name, compare = on_floats, builder.fcmp_ordered
        else:
            name = on_integers
            compare = (
                builder.icmp_signed
                if getattr(vector.dtype, "signed", False)
                else builder.icmp_unsigned
            )
        return compare(name, left, right) if compares else getattr(builder, name)(left, right)


_define(operator.add, "fadd", "add")
_define(operator.sub, "fsub", "sub")
_define(operator.mul, "fmul", "mul")
_define(operator.truediv, "fdiv", "sdiv")
_define(operator.and_, "", "and_")
_define(operator.or_, "", "or_")
_define(operator.xor, "", "xor")
_define(operator.lshift, "", "shl")
_define(operator.rshift, "", "ashr")
_define(operator.lt, "<", "<")
_define(operator.le, "<=", "<=")
_define(operator.gt, ">", ">")
_define(operator.eq, "==", "==")


def _address(context: Any, builder: Any, kind: Any, values: Any, held: Any) -> Any:
    """The first two values are the array and a place in it."""
    data = context.make_array(kind)(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), held.as_pointer())


@intrinsic(prefer_literal=True)
def load(typing: Any, array: Any, start: Any, width: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        held = context.get_value_type(signature.return_type)
        return builder.load(_address(context, builder, array, values, held), align=1)

    return Vector(array.dtype, width.literal_value)(array, types.int64, width), code


@intrinsic
def load_some(typing: Any, singles: Any, start: Any, count: Any) -> Any:
    """NARROW numbers, of which no more than `count` are read. The rest are 0."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        held, places = context.get_value_type(signature.return_type), Vector(types.int32, NARROW)
        counts = _spread(context, builder, values[2], types.int64, places)
        wanted = builder.icmp_signed("<", counts.type(list(range(NARROW))), counts)
        given = _address(context, builder, singles, values, held), INDEX(4), wanted, held(None)
        return call(builder, f"llvm.masked.load.v{NARROW}f32.p0", held, *given)

    return Vector(types.float32, NARROW)(singles, types.int64, types.int64), code


@intrinsic
def item(typing: Any, array: Any, place: Any) -> Any:
    """Without the checks for a negative place that indexing makes."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        held = context.get_data_type(array.dtype)
        return context.unpack_value(
            builder, array.dtype, _address(context, builder, array, values, held)
        )

    return array.dtype(array, types.int64), code


@intrinsic
def store(typing: Any, array: Any, start: Any, value: Any) -> Any:
    """A vector or a number, of the array's own type."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        place = _address(context, builder, array, values, values[2].type)
        builder.store(values[2], place, align=1)

    kind = Vector(array.dtype, value.width) if isinstance(value, Vector) else array.dtype
    return types.none(array, types.int64, kind), code


@intrinsic(prefer_literal=True)
def repeat(typing: Any, number: Any, width: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _spread(context, builder, values[0], number, signature.return_type)

    return Vector(number, width.literal_value)(number, width), code


@intrinsic
def where(typing: Any, condition: Any, yes: Any, no: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(values[0], values[1], _spread(context, builder, values[2], no, yes))

    return yes(condition, yes, no), code


@intrinsic
def as_bits(typing: Any, condition: Any) -> Any:
    """One number, whose lowest bit is the first place."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(condition.width)), ir.IntType(64))

    return types.int64(condition), code


@intrinsic
def count_bits(typing: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, values: builder.ctpop(*values)


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(1))

    return types.int64(types.int64), code


@intrinsic
def least(typing: Any, integers: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return call(builder, f"llvm.vector.reduce.smin.v{WIDTH}i64", ir.IntType(64), *values)

    return types.int64(Vector(types.int64, WIDTH)), code


def _conversion(instruction: str, dtype: Any) -> Any:
    def typed(typing: Any, value: Any) -> Any:
        def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            wanted = context.get_value_type(signature.return_type)
            return getattr(builder, instruction)(values[0], wanted)

        return (Vector(dtype, value.width) if isinstance(value, Vector) else dtype)(value), code

    return intrinsic(typed)


to_bits = _conversion("bitcast", types.int32)
from_bits = _conversion("bitcast", types.float32)
widened = _conversion("sext", types.int64)
as_singles = _conversion("sitofp", types.float32)
as_integers = _conversion("fptosi", types.int32)
as_bytes = _conversion("trunc", types.uint8)


@intrinsic
def borrowed(typing: Any, arrays: Any) -> Any:
    """Views that count no references, which is slow. The caller must keep the arrays alive."""

    def unowned(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Array):
            view = context.make_array(kind)(context, builder, value)
            return builder.insert_value(value, view.meminfo.type(None), 0)
        for place, member in enumerate(kind if isinstance(kind, types.BaseTuple) else ()):
            part = unowned(context, builder, member, builder.extract_value(value, place))
            value = builder.insert_value(value, part, place)
        return value

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return unowned(context, builder, arrays, values[0])

    return arrays(arrays), code
