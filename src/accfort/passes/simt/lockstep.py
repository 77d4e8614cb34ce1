"""Makes a block's threads take each step of a grid-stride loop together.

    do i = first, n, gridDim%x * blockDim%x { B }

becomes `loop { if (i <= n) { B } ; leave if a barrier counts no such thread }`. One thread after
another would each cross the whole array, and use one element of every cache line that it fetched.

Each thread still takes its own steps in order, and a GPU gives no order among threads. So this is
legal if all threads reach the new barrier together, which the caller checks on a copy.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from accfort.ir.builder import Builder
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import arith, fir, gpu
from accfort.ir.types import I32, I64


def convert_all(body: Region, warp_size: int) -> bool:
    """Whether there was such a loop. The caller must see to it that all threads reach each."""
    count = 0
    for op in body.walk():
        if not isinstance(op, fir.DoLoop | fir.Forever):
            continue
        label = f"lockstep{count}"
        if isinstance(op, fir.DoLoop):
            count += _do_loop(op, label, warp_size)
        else:
            count += _mapped_loop(op, label, warp_size)
    return count > 0


def _spans_grid(value: Value, warp_size: int) -> bool:
    """Whether it is a multiple of the sizes of both the grid and the block."""

    @cache
    def factors(value: Value) -> set[str]:
        is_product = isinstance(value, arith.Binary) and value.mnemonic == "arith.muli"
        if isinstance(value, Op) and (is_product or isinstance(value, fir.Convert)):
            return {name for operand in value.operands() for name in factors(operand)}
        if isinstance(value, arith.Constant) and value.value >= warp_size:
            return {"gpu.block_dim"}
        return {value.mnemonic} if isinstance(value, gpu.Index) else set()

    return factors(value) == {"gpu.grid_dim", "gpu.block_dim"}


def _do_loop(loop: fir.DoLoop, label: str, warp_size: int) -> bool:
    if not _spans_grid(loop.step, warp_size):
        return False

    def is_inside(builder: Builder, number: Value) -> Value:
        last = builder.convert(loop.upper, I64)
        rises = builder.compare("gt", loop.step, 0)
        return builder.select(rises, *(builder.compare(p, number, last) for p in ("le", "ge")))

    _replace(loop, loop.body.arguments[0], loop.lower, loop.step, is_inside, label)
    return True


def _mapped_loop(loop: fir.Forever, label: str, warp_size: int) -> bool:
    """Matches a loop that `gpu-map-loops` made, whose counter is a local variable."""
    assert loop.parent is not None
    match loop.body.ops:
        case [
            fir.Load(address=fir.Alloca() as counter) as number,
            arith.Compare(predicate="ge") as test,
            fir.If() as leaving,
            *_,
            arith.Binary(mnemonic="arith.addi") as following,
            fir.Store() as advance,
        ] if loop.cold and number.type == I64:
            users = loop.parent.users_of(counter)
            stores = [op for op in users if isinstance(op, fir.Store) and op.address is counter]
        case _:
            return False
    is_counted = test.left is number is following.left and advance.value is following
    if not (is_counted and stores[1:] == [advance] and _spans_grid(following.right, warp_size)):
        return False
    for op in (number, test, leaving, following, advance):
        op.erase()

    def is_inside(builder: Builder, iteration: Value) -> Value:
        return builder.compare("lt", iteration, test.right)

    _replace(loop, number, stores[0].value, following.right, is_inside, label)
    return True


def _replace(
    loop: fir.DoLoop | fir.Forever,
    index: Value,
    first: Value,
    stride: Value,
    is_inside: Callable[[Builder, Value], Value],
    label: str,
) -> None:
    builder = Builder.before(loop)
    distance = builder.temporary(builder.constant(0))
    with builder.inside(builder.add(fir.Forever()).body):
        done = builder.load(distance)
        number = builder.plus(builder.convert(first, I64), done)
        runs = is_inside(builder, number)
        with builder.when(runs):
            loop.body.replace_uses({index: builder.convert(number, index.type)})
            builder.move(*loop.body.take_ops())
        running = builder.add(gpu.Barrier(runs, type=I32))
        builder.store(builder.plus(done, builder.convert(stride, I64)), distance)
        with builder.when(builder.compare("eq", running, 0)):
            builder.add(fir.Goto(label))
    builder.add(fir.Label(label))
    loop.erase()
