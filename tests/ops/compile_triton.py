"""Compiles every variant of the Triton kernels for sm_90 and prints the PTX. Needs no GPU."""

from itertools import product

import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

from tgx.ops._gather_triton import CHUNK, ROWS_PER_TILE, sum_groups, sum_spills

dtypes = ["*fp16", "*bf16", "*fp32", "*fp64"]
for kernel, dtype, weighted in product([sum_spills, sum_groups], dtypes, [False, True]):
    wide = "*fp64" if dtype == "*fp64" else "*fp32"
    constants = {"CHUNK": CHUNK, "ROWS": ROWS_PER_TILE, "COLUMNS": 128}
    constants |= {} if weighted else {"weight": None}
    types = {"x": dtype, "out": dtype, "weight": wide, "spills": wide, "width": "i32"}
    types |= dict.fromkeys(constants, "constexpr")
    signature = {name: types.get(name, "*i64") for name in kernel.arg_names}
    source = ASTSource(kernel, signature, constants)
    print(triton.compile(source, target=GPUTarget("cuda", 90, 32)).asm["ptx"])
