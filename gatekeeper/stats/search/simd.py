"""A numba type for 64 numbers that are worked on at once, with the usual operators.

Loops over arrays keep their running totals in memory, while this type stays in vector registers.
Plain loops take 1.7 times as long over a tile. Searching is a third of the processor time of a
check of adult, so the type saves about a fifth of a whole check.
"""

# numba and llvmlite ship no annotations for their extension points.
# mypy: disable-error-code="import-untyped, misc, untyped-decorator"

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 64


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, _vector(manager.lookup(vector.dtype).get_value_type()))


def _vector(element: Any) -> Any:
    return ir.VectorType(element, WIDTH)


def _spread(context: Any, builder: Any, value: Any, given: Any, wanted: Vector) -> Any:
    """A vector as it is, or one number in every place."""
    if isinstance(given, Vector):
        return value
    zeros, index = context.get_constant_null(wanted), ir.IntType(32)
    number = context.cast(builder, value, given, wanted.dtype)
    first = builder.insert_element(zeros, number, index(0))
    return builder.shuffle_vector(first, zeros, _vector(index)(None))


def _define(symbol: Callable[..., Any], on_floats: str, on_integers: str) -> None:
    """`vector <symbol> vector or number`, from an instruction's name or a comparison's sign."""
    compares = not on_integers.isidentifier()

    @type_callable(symbol)
    def typed(context: Any) -> Any:
        def result(left: Any, right: Any) -> Any:
            if isinstance(left, Vector):
                return Vector(types.boolean) if compares else left
            return None

        return result

    @lower_builtin(symbol, Vector, types.Any)
    def lowered(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector, other = signature.args
        left, right = values[0], _spread(context, builder, values[1], other, vector)
        floats = isinstance(vector.dtype, types.Float)
        name = on_floats if floats else on_integers
        if compares:
            return (builder.fcmp_ordered if floats else builder.icmp_signed)(name, left, right)
        return getattr(builder, name)(left, right)


_define(operator.add, "fadd", "add")
_define(operator.sub, "fsub", "sub")
_define(operator.mul, "fmul", "mul")
_define(operator.and_, "", "and_")
_define(operator.or_, "", "or_")
_define(operator.lshift, "", "shl")
_define(operator.rshift, "", "ashr")
_define(operator.lt, "<", "<")
_define(operator.gt, ">", ">")
_define(operator.eq, "==", "==")


def _start(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(data, context.get_value_type(Vector(kind.dtype)).as_pointer())


@intrinsic
def load(typing: Any, array: Any) -> Any:
    """From a contiguous array of WIDTH numbers."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_start(context, builder, array, values[0]), align=1)

    return Vector(array.dtype)(array), code


@intrinsic
def store(typing: Any, array: Any, vector: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[1], _start(context, builder, array, values[0]), align=1)

    return types.none(array, vector), code


@intrinsic
def repeat(typing: Any, number: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _spread(context, builder, values[0], number, signature.return_type)

    return Vector(number)(number), code


@intrinsic
def where(typing: Any, condition: Any, yes: Any, no: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(values[0], values[1], _spread(context, builder, values[2], no, yes))

    return yes(condition, yes, no), code


@intrinsic
def anywhere(typing: Any, condition: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        mask = builder.bitcast(values[0], ir.IntType(WIDTH))
        return builder.icmp_unsigned("!=", mask, mask.type(0))

    return types.boolean(condition), code


@intrinsic
def least(typing: Any, integers: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(ir.IntType(64), [values[0].type])
        name = f"llvm.vector.reduce.smin.v{WIDTH}i64"
        return builder.call(get_or_insert_function(builder.module, kind, name), values)

    return types.int64(integers), code


@intrinsic
def to_bits(typing: Any, singles: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], _vector(ir.IntType(32)))

    return Vector(types.int32)(singles), code


@intrinsic
def from_bits(typing: Any, integers: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], _vector(ir.FloatType()))

    return Vector(types.float32)(integers), code


@intrinsic
def widened(typing: Any, integers: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.sext(values[0], _vector(ir.IntType(64)))

    return Vector(types.int64)(integers), code


@intrinsic
def borrowed(typing: Any, array: Any) -> Any:
    """A view that counts no references, which is slow. The caller must keep the array alive."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        view = context.make_array(array)(context, builder, values[0])
        return builder.insert_value(values[0], view.meminfo.type(None), 0)

    return array(array), code
