"""The inner loops of skip-gram, as Numba intrinsics on float32 matrices.

They are written in LLVM vectors of one register each, and unrolled over the width and the targets,
so that all partial sums stay in registers. Numba's own vectorizer gives up on loops this short.
"""

from functools import reduce
from itertools import product
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features

# Numba's annotations keep the typing context among the arguments that callers pass.
intrinsic: Any = extending.intrinsic

_FLOAT, _INT, _INDEX = ir.FloatType(), ir.IntType(32), cgutils.intp_t
_FAST = ("reassoc", "contract", "nsz")
_FLOATS_PER_LINE = 16
_LANES = 16 if "+avx512f" in get_host_cpu_features() else 8
# The tiles of the two updates, which fit the 16 registers of AVX2.
_SOURCE_REGISTERS = 8
_TILE_TARGETS, _TILE_REGISTERS = 3, 4


class _Code:
    """Emits vector instructions."""

    def __init__(self, context: Any, builder: Any, signature: Any, args: Any) -> None:
        self.builder = builder
        self.args = [
            context.make_array(kind)(context, builder, arg)
            if isinstance(kind, types.Array)
            else arg
            for kind, arg in zip(signature.args, args, strict=True)
        ]

    def row(self, matrix: Any, index: Any) -> Any:
        start = self.builder.mul(index, self.builder.extract_value(matrix.shape, 1))
        return self.builder.gep(matrix.data, [start])

    def rows(self, matrix: Any, ids: Any, count: Any) -> list[Any]:
        return [self.row(matrix, self.item(ids.data, i)) for i in range(count.literal_value)]

    def item(self, start: Any, index: Any) -> Any:
        index = _INDEX(index) if isinstance(index, int) else index
        return self.builder.load(self.builder.gep(start, [index]))

    def load(self, row: Any, columns: range) -> Any:
        return self.builder.load(self._address(row, columns), align=4)

    def store(self, row: Any, columns: range, vector: Any) -> None:
        self.builder.store(vector, self._address(row, columns), align=4)

    def add_scaled(self, total: Any, scale: Any, vector: Any) -> Any:
        first = self.builder.insert_element(vector.type(None), scale, _INT(0))
        everywhere = ir.VectorType(_INT, vector.type.count)(None)
        return self.add_product(
            total, self.builder.shuffle_vector(first, first, everywhere), vector
        )

    def add_product(self, total: Any, a: Any, b: Any) -> Any:
        return self.call(f"llvm.fmuladd.v{a.type.count}f32", a.type, [a, b, total])

    def add_lanes(self, total: Any, vector: Any) -> Any:
        name = f"llvm.vector.reduce.fadd.v{vector.type.count}f32"
        return self.call(name, _FLOAT, [total, vector], fastmath=_FAST)

    def call(self, name: str, result: ir.Type, args: list[Any], **options: Any) -> Any:
        kind = ir.FunctionType(result, [arg.type for arg in args])
        function = cgutils.get_or_insert_function(self.builder.module, kind, name)
        return self.builder.call(function, args, **options)

    def _address(self, row: Any, columns: range) -> Any:
        start = self.builder.gep(row, [_INDEX(columns.start)])
        return self.builder.bitcast(start, _zeros(columns).type.as_pointer())


def _zeros(columns: range) -> Any:
    return ir.VectorType(_FLOAT, len(columns))(None)


def _split[Items: (list[Any], range)](items: Items, size: int) -> list[Items]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _registers(width: Any) -> list[range]:
    return _split(range(width.literal_value), _LANES)


@intrinsic(prefer_literal=True)
def copy_row(_: Any, copies: Any, s: Any, matrix: Any, node: Any, width: Any) -> Any:
    """``copies[s] = matrix[node]``"""

    def emit(*call: Any) -> None:
        code = _Code(*call)
        copies, s, matrix, node = code.args[:4]
        copy, row = code.row(copies, s), code.row(matrix, node)
        for columns in _registers(width):
            code.store(copy, columns, code.load(row, columns))

    return types.void(copies, types.intp, matrix, types.intp, width), emit


@intrinsic(prefer_literal=True)
def score(
    _: Any, steps: Any, copies: Any, s: Any, context: Any, targets: Any, width: Any, count: Any
) -> Any:
    """``steps[s] = context[targets] @ copies[s]``"""

    def emit(*call: Any) -> None:
        code = _Code(*call)
        steps, copies, s, context, targets = code.args[:5]
        row, others = code.row(copies, s), code.rows(context, targets, count)
        sums: list[dict[int, Any]] = [{} for _ in others]  # A last, short register has its own.
        for columns in _registers(width):
            part = code.load(row, columns)
            for own, other in zip(sums, others, strict=True):
                total = own.get(len(columns), _zeros(columns))
                own[len(columns)] = code.add_product(total, part, code.load(other, columns))
        for t, own in enumerate(sums):
            total = reduce(code.add_lanes, own.values(), _FLOAT(0))
            code.builder.store(total, code.builder.gep(code.row(steps, s), [_INDEX(t)]))

    return types.void(steps, copies, types.intp, context, targets, width, count), emit


@intrinsic(prefer_literal=True)
def move_source(
    _: Any,
    embedding: Any,
    node: Any,
    steps: Any,
    s: Any,
    context: Any,
    targets: Any,
    width: Any,
    count: Any,
) -> Any:
    """``embedding[node] += steps[s] @ context[targets]``"""

    def emit(*call: Any) -> None:
        code = _Code(*call)
        embedding, node, steps, s, context, targets = code.args[:6]
        row, others = code.row(embedding, node), code.rows(context, targets, count)
        for tile in _split(_registers(width), _SOURCE_REGISTERS):
            parts = {columns: code.load(row, columns) for columns in tile}
            for t, other in enumerate(others):
                step = code.item(code.row(steps, s), t)
                for columns, part in parts.items():
                    parts[columns] = code.add_scaled(part, step, code.load(other, columns))
            for columns, part in parts.items():
                code.store(row, columns, part)

    return types.void(
        embedding, types.intp, steps, types.intp, context, targets, width, count
    ), emit


@intrinsic(prefer_literal=True)
def move_targets(
    _: Any, context: Any, targets: Any, steps: Any, copies: Any, size: Any, width: Any, count: Any
) -> Any:
    """``context[targets] += steps[:size].T @ copies[:size]``, with repeated targets adding up."""

    def emit(*call: Any) -> None:
        code = _Code(*call)
        builder, (context, targets, steps, copies, size) = code.builder, code.args[:5]
        rows = code.rows(context, targets, count)
        for group, tile in product(
            _split(range(len(rows)), _TILE_TARGETS), _split(_registers(width), _TILE_REGISTERS)
        ):
            moves = {
                (t, columns): cgutils.alloca_once_value(builder, _zeros(columns))
                for columns, t in product(tile, group)
            }
            with cgutils.for_range(builder, size) as loop:
                step, copy = code.row(steps, loop.index), code.row(copies, loop.index)
                for (t, columns), move in moves.items():
                    term = code.item(step, t), code.load(copy, columns)
                    builder.store(code.add_scaled(builder.load(move), *term), move)
            for (t, columns), move in moves.items():
                moved = builder.fadd(code.load(rows[t], columns), builder.load(move))
                code.store(rows[t], columns, moved)

    return types.void(context, targets, steps, copies, types.intp, width, count), emit


@intrinsic(prefer_literal=True)
def prefetch(_: Any, matrix: Any, index: Any, width: Any) -> Any:
    """Starts to bring ``matrix[index]`` into the cache, for writing."""

    def emit(*call: Any) -> None:
        code = _Code(*call)
        row = code.row(*code.args[:2])
        for column in range(0, width.literal_value, _FLOATS_PER_LINE):
            line = code.builder.gep(row, [_INDEX(column)])
            code.call("llvm.prefetch.p0", ir.VoidType(), [line, _INT(1), _INT(3), _INT(1)])

    return types.void(matrix, types.intp, width), emit
