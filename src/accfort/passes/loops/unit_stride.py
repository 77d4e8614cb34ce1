"""Compiles loops over assumed-shape and pointer arrays twice: for unit stride, and for any.

    func.func @k { ^(%a: !fir.box<!fir.array<?xf64>>): B }

becomes

    fir.if (stride of %a == 8) { %u = fir.rebox %a unitStride ; B with %u } otherwise { B }

Nearly every such array is contiguous along its first dimension, and only then can it be read
with vector loads. The general version is kept small. For a pointer component, whose descriptor the
kernel reads itself, only the innermost loops are doubled.

Legal for any code, since the test is made on the same descriptor values that the copy then uses.
"""

from __future__ import annotations

from accfort.ir.analysis import lanes, loops
from accfort.ir.analysis.memory import root_of
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Value
from accfort.ir.dialects import fir
from accfort.ir.types import I1, Box, has_dynamic_size, is_contiguous
from accfort.passes.context import PassContext


def run(module: fir.Module, context: PassContext) -> None:
    for function in fir.functions(module, "kernel", "routine"):
        if arrays := _strided_in_loops(function):
            ops = function.body.take_ops()
            _version(ops, arrays, Builder(function.body, function.location))
        for loop in lanes.innermost_loops(function.body):
            if arrays := _strided_along(loop):
                builder = Builder.before(loop)
                loop.erase()
                _version([loop], arrays, builder)


def _strided_along(loop: fir.DoLoop) -> list[Value]:
    elements = [
        element
        for element in loop.body.all(fir.ArrayCoor)
        if not loop.body.contains(element.array)
        and not loops.has_unit_stride(element.array)
        and not has_dynamic_size(element.array.type)
    ]
    index, varying = loop.body.arguments[0], lanes.varying_values(loop) if elements else set()
    return list({e.array: None for e in elements if loops.is_stride_one(e, index, varying)})


def _strided_in_loops(function: fir.Function) -> list[Value]:
    indexed = set()
    for element in function.body.all(fir.ArrayCoor):
        if any(isinstance(holder, fir.DoLoop) for holder in element.ancestors()):
            root = root_of(element.array)
            indexed.add(root_of(root.memory) if isinstance(root, fir.Declare) else root)
    return [
        argument
        for argument in function.body.arguments
        if argument in indexed
        and isinstance(argument.type, Box)
        and not is_contiguous(argument.type)
        and not has_dynamic_size(argument.type)
    ]


def _version(ops: list[Op], arrays: list[Value], builder: Builder) -> None:
    all_unit = builder.constant(1, I1)
    for array in arrays:
        is_unit = builder.compare(
            "eq", builder.dimension(array, 0, "stride"), builder.element_size(array)
        )
        # With fewer than two elements in a row, or no array at all, the stride is never used.
        is_moot = builder.compare("lt", builder.dimension(array, 0, "extent"), 2)
        all_unit = builder.both(all_unit, builder.either(is_unit, is_moot))
    with builder.when(all_unit) as branch:
        copies: dict[Value, Value] = {
            array: builder.add(fir.Rebox(array, unit_stride=True, type=array.type))
            for array in arrays
        }
        builder.move(*(op.clone(copies) for op in ops))
    Builder(branch.otherwise).move(*ops)
    for loop in branch.otherwise.all(fir.DoLoop):
        loop.cold, loop.reported = True, False
