"""Decides how each expression rounds, once, so that all copies of it give the same bits.

Later passes and LLVM copy code: for a vector and its remainder, for unit stride, for edges, and
into callers. Left to LLVM, each copy would be fused and reordered in its own way. So LLVM gets no
such liberty, and those that the options allow are taken here:

    a*b + c     fma(a, b, c)            where gfortran would fuse; it too takes the left product
    x**1.5      x*sqrt(x)               with vector math
    x**0.286    exp(0.286*log(x))       with fast math, as are the rest
    a/b         a*(1/b)                 if b is constant, the same throughout a loop, or used again
    s = s + x   may be reordered        in a sequential loop that does nothing else with s
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from functools import cache, reduce

from accfort.ir.analysis import lanes, loops, memory
from accfort.ir.analysis.sums import ROUNDED_STEPS, carried_sums
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import acc, arith, fir
from accfort.ir.types import Float
from accfort.passes.context import PassContext

_MOST_FACTORS = 4
_LARGEST_BY_LOGARITHM = 4  # exponent; the error grows with it
_INVERTIBLE = (1e-30, 1e30)  # constants whose reciprocal is a normal number of either kind


def run(module: fir.Module, context: PassContext) -> None:
    for body in _bodies(module):
        if not context.protect_parentheses:
            _rewrite(body, {mark: mark.operand for mark in body.all(fir.NoReassoc)})
        cheaper = ((op, _cheaper_function(op, context)) for op in body.all(arith.Math))
        _rewrite(body, {op: value for op, value in cheaper if value is not None})
        if context.fast_math:
            _free_sums(body)
            _take_reciprocals(body)
        if context.fuse:
            _fuse(body, [op for op in body.all(arith.Binary) if not op.reassoc])


def settle_sums(module: fir.Module, context: PassContext) -> None:
    """Runs last. A sum that is unrolled, or has a lane to itself, is done in the order written."""
    for body in _bodies(module):
        free = [op for op in body.all(arith.Binary) if op.reassoc and op.mnemonic in ROUNDED_STEPS]
        carried = {
            step
            for loop in (lanes.innermost_loops(body) if free else [])
            for _, steps in carried_sums(loop)
            for step in steps
        }
        settled = [step for step in free if step not in carried]
        for step in settled:
            step.reassoc = False
        if context.fuse and settled:
            _fuse(body, settled)


def _bodies(module: fir.Module) -> list[Region]:
    return [f.body for f in module.body.all(fir.Function) if f.role in ("kernel", "routine")]


def _rewrite(body: Region, replacements: dict[Value, Value]) -> None:
    """The ops are in source order, and may stand in each other's replacements."""
    for op, value in replacements.items():
        replacements[op] = replacements.get(value, value)
    body.replace_uses(replacements)
    for region in {op.parent for op in replacements if op.parent}:
        region.ops = [op for op in region.ops if op not in replacements]


# ---- Functions


def _cheaper_function(op: arith.Math, context: PassContext) -> Value | None:
    if op.mnemonic == "math.hypot" and context.fast_math:  # which lets the squares overflow
        builder = Builder.before(op)
        return builder.math("sqrt", builder.plus(*(builder.times(x, x) for x in op.arguments)))
    if op.mnemonic != "math.powf" or not isinstance(op.arguments[1], arith.Constant):
        return None
    builder, base, exponent = Builder.before(op), op.arguments[0], float(op.arguments[1].value)
    if exponent == -1:
        return builder.divide(1, base)
    if exponent in (1, 2) or context.vector_math:
        if (power := _power_by_roots(builder, base, exponent)) is not None:
            return power
    # It takes half the time of a vector `pow`, and is off by about `c log x` units in the last
    # place. With a `c` that is not whole, zeros, negative bases and NaNs come out the same.
    is_small_fraction = abs(exponent) < _LARGEST_BY_LOGARITHM and not exponent.is_integer()
    if context.fast_math and context.vector_math and op.type == Float(64) and is_small_fraction:
        return builder.math("exp", builder.times(exponent, builder.math("log", base)))
    return None


def _power_by_roots(builder: Builder, base: Value, exponent: float) -> Value | None:
    """A few products of square roots are no further off than a vector `pow`, and far faster."""
    eighths = exponent * 8
    if not (eighths.is_integer() and 0 < eighths <= 8 * _MOST_FACTORS):
        return None
    whole, fraction = divmod(int(eighths), 8)
    if whole + fraction.bit_count() > _MOST_FACTORS:
        return None
    root, factors = base, [base] * whole
    for bit in (4, 2, 1):
        if fraction % (2 * bit):
            root = builder.math("sqrt", root)
            factors += [root] * bool(fraction & bit)
    return reduce(builder.times, factors)


# ---- Fast math


def _free_sums(body: Region) -> None:
    for loop in lanes.innermost_loops(body):
        sums = {} if loop.lanes else dict(carried_sums(loop))
        loads: dict[Value, list[fir.Load]] = {}
        for load in loop.body.all(fir.Load) if sums else ():
            loads.setdefault(memory.root_of(load.address), []).append(load)
        for root, steps in sums.items():
            if _is_only_accumulated(loads.get(root, []), steps, loop):
                for step in steps:
                    step.free_order()


def _is_only_accumulated(loads: list[fir.Load], steps: set[arith.Binary], loop: fir.DoLoop) -> bool:
    is_read_otherwise = any(
        not (user in steps or isinstance(user, arith.ComplexPart))
        for load in loads
        for user in load.users()
    )
    has_one_operator = len({step.mnemonic.replace("sub", "add") for step in steps}) == 1
    return has_one_operator and not is_read_otherwise and all(map(loop.body.uses_once, steps))


def _take_reciprocals(body: Region) -> None:
    """LLVM then hoists `1/b` out of the loop, or computes it once for several quotients."""

    def place_and_divisor(op: arith.Binary) -> Hashable:
        return op.parent, loops.spelling(op.right, lambda load: True)

    varying = cache(lanes.varying_values)
    divisions = [
        op for op in body.all(arith.Binary) if op.mnemonic == "arith.divf" and not op.exact
    ]
    counts = Counter(map(place_and_divisor, divisions))

    def pays(op: arith.Binary) -> bool:
        if isinstance(op.right, arith.Constant):
            return _INVERTIBLE[0] < abs(op.right.value) < _INVERTIBLE[1]
        holders = (o for o in op.ancestors() if isinstance(o, fir.DoLoop | fir.Forever))
        loop = next((o for o in holders if not loops.is_unrolled(o)), None)
        is_steady = isinstance(loop, fir.DoLoop) and op.right not in varying(loop)
        return is_steady or counts[place_and_divisor(op)] > 1

    for op in list(filter(pays, divisions)):
        if not _is_in_atomic(op):
            op.mnemonic, op.right = "arith.mulf", Builder.before(op).divide(1, op.right)


def _is_in_atomic(op: Op) -> bool:
    """Its one operation may become an instruction."""
    return op.parent is not None and isinstance(op.parent.owner, acc.AtomicUpdate)


# ---- Fused multiply-add


def _fuse(body: Region, candidates: list[arith.Binary]) -> None:
    fused: dict[Value, Value] = {}
    for op in candidates:
        if op.mnemonic in ("arith.addf", "arith.subf") and not (op.exact or _is_in_atomic(op)):
            if (value := _fused(op, body)) is not None:
                fused[op] = value
    _rewrite(body, fused)


def _fused(addition: arith.Binary, body: Region) -> Value | None:
    """Parentheses round a product, since they stand between it and the sum."""

    def is_only_used_here(value: Value) -> bool:
        return value.parent is addition.parent and body.uses_once(value)

    subtracts = addition.mnemonic == "arith.subf"
    for product, addend, negates_product, negates_addend in (
        (addition.left, addition.right, False, subtracts),
        (addition.right, addition.left, subtracts, False),
    ):
        absorbed: list[Op] = []
        if isinstance(product, arith.Math) and product.mnemonic == "arith.negf":
            if is_only_used_here(product):
                absorbed.append(product)
                product, negates_product = product.arguments[0], not negates_product
        if not (isinstance(product, arith.Binary) and product.mnemonic == "arith.mulf"):
            continue
        if is_only_used_here(product) and not (product.exact or product.reassoc):
            builder = Builder.before(addition)
            factor = builder.math("negf", product.left) if negates_product else product.left
            addend = builder.math("negf", addend) if negates_addend else addend
            for op in (*absorbed, product):
                op.erase()
            return builder.math("fma", factor, product.right, addend)
    return None
