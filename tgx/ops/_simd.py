"""Whole float32 matrix rows as values in Numba kernels.

A row is one LLVM vector, which LLVM maps to whatever SIMD registers the processor has. Numba's own
loop vectoriser gives up on loops this short, and keeps partial sums in memory.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

# Numba's annotations keep the typing context among the arguments that callers pass.
intrinsic: Any = extending.intrinsic

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_FAST = ("reassoc", "contract", "nsz")


class Row(types.Type):
    def __init__(self, width: int) -> None:
        super().__init__(f"Row({width})")
        self.vector = ir.VectorType(_FLOAT, width)


@register_model(Row)
class _RowModel(models.PrimitiveModel):
    def __init__(self, manager: Any, row: Row) -> None:
        super().__init__(manager, row, row.vector)


def _address(context: Any, builder: Any, signature: Any, args: Any, pointee: ir.Type) -> Any:
    """Points at row ``args[1]`` of the matrix ``args[0]``."""
    matrix = context.make_array(signature.args[0])(context, builder, args[0])
    offset = builder.mul(args[1], builder.extract_value(matrix.shape, 1))
    return builder.bitcast(builder.gep(matrix.data, [offset]), pointee.as_pointer())


def _call(builder: Any, name: str, result: ir.Type, args: list[Any], **options: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args, **options)


@intrinsic(prefer_literal=True)
def load(_: Any, matrix: Any, index: Any, width: Any) -> Any:
    """``matrix[index]``, for a width that is known at compile time."""
    row = Row(width.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args, row.vector), align=4)

    return row(matrix, types.intp, width), emit


@intrinsic
def store(_: Any, matrix: Any, index: Any, row: Row) -> Any:
    """``matrix[index] = row``"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args, row.vector), align=4)

    return types.void(matrix, types.intp, row), emit


@intrinsic
def dot(_: Any, a: Row, b: Row) -> Any:
    """``a @ b``"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name = f"llvm.vector.reduce.fadd.v{a.vector.count}f32"
        product = builder.fmul(*args, flags=_FAST)
        return _call(builder, name, _FLOAT, [_FLOAT(0), product], fastmath=_FAST)

    return types.float32(a, b), emit


@intrinsic
def add_scaled(_: Any, a: Row, scale: Any, b: Row) -> Any:
    """``a + scale * b``"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(a.vector(None), args[1], _INT(0))
        scales = builder.shuffle_vector(first, first, ir.VectorType(_INT, a.vector.count)(None))
        return builder.fadd(args[0], builder.fmul(scales, args[2], flags=_FAST), flags=_FAST)

    return a(a, types.float32, b), emit


@intrinsic(prefer_literal=True)
def prefetch(_: Any, matrix: Any, index: Any, width: Any) -> Any:
    """Starts to bring ``matrix[index]`` into the cache, for writing."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        start = _address(context, builder, signature, args, _FLOAT)
        for column in range(0, width.literal_value, 16):
            line = builder.gep(start, [_INT(column)])
            _call(builder, "llvm.prefetch.p0", ir.VoidType(), [line, _INT(1), _INT(3), _INT(1)])

    return types.void(matrix, types.intp, width), emit
