"""Recognizes statements like `s = s + x` and `if (x > s) s = x`."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile

from accfort.ir.analysis.memory import root_of
from accfort.ir.analysis.values import Numbering
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import acc, arith, fir
from accfort.ir.types import I1, VOID, Logical

_OPERATORS = {
    "arith.addi": "add", "arith.addf": "add", "arith.subi": "add", "arith.subf": "add",
    "arith.muli": "mul", "arith.mulf": "mul",
    "arith.maxsi": "max", "arith.maxnumf": "max", "arith.minsi": "min", "arith.minnumf": "min",
    "arith.andi": "iand", "arith.ori": "ior", "arith.xori": "ieor",
}  # fmt: skip
_ON_BITS = {"iand": "land", "ior": "lor", "ieor": "neqv"}


def carriers(value: Value) -> list[Value]:
    """The operands through which a reduction's value may come, in any kind and any parentheses."""
    match value:
        case arith.Binary() if value.mnemonic in _OPERATORS:
            return [value.left] if "sub" in value.mnemonic else [value.left, value.right]
        case fir.Convert():
            kinds = {type(value.type), type(value.operand.type)}
            return [value.operand] if len(kinds) == 1 or Logical in kinds else []
        case fir.NoReassoc():
            return [value.operand]
    return []


def _chain(value: Value, variable: Value, region: Region) -> list[Op] | None:
    """The ops from a load of the variable to the value, none of which has another use."""
    if not isinstance(value, Op) or not region.uses_once(value):
        return None
    if isinstance(value, fir.Load):
        return [value] if value.address is variable else None
    for operand in carriers(value):
        if (chain := _chain(operand, variable, region)) is not None:
            chain.append(value)
            return chain
    return None


def _complex_sum(store: fir.Store, variable: Value, region: Region) -> Op | None:
    """The load of `z`, if the store is that of `z = z + x`, which adds part by part."""
    if store.address is not variable or not isinstance(store.value, arith.MakeComplex):
        return None

    def source(value: Value, part: str) -> Value | None:
        if not region.uses_once(value):
            return None
        if isinstance(value, arith.ComplexPart) and value.op_name == part:
            (whole,) = value.operands()
            return whole if isinstance(whole, fir.Load) and whole.address is variable else None
        if isinstance(value, arith.Binary) and _OPERATORS.get(value.mnemonic) != "add":
            return None
        return next(filter(None, (source(term, part) for term in carriers(value))), None)

    load = source(store.value.real, "complex.re")
    is_whole = load is source(store.value.imaginary, "complex.im") and region.uses_once(store.value)
    if isinstance(load, fir.Load) and is_whole and len(region.users_of(load)) == 2:
        return load
    return None


def only_reads(op: Op) -> bool:
    return op.PURE or isinstance(op, fir.Load)


def _extreme(store: fir.Store, variable: Value, region: Region) -> tuple[str, Op] | None:
    """The operator and the load of `s`, if the store is that of `if (x > s) s = x`."""
    branch = store.parent.owner if store.parent else None
    if not isinstance(branch, fir.If) or branch.otherwise.ops or store.address is not variable:
        return None
    test, (*before, last) = branch.condition, branch.then.ops
    if not (isinstance(test, arith.Compare) and last is store and all(map(only_reads, before))):
        return None
    assert branch.parent is not None
    earlier = reversed(branch.parent.ops[: branch.parent.ops.index(branch)])
    recent = {*before, *takewhile(only_reads, earlier)}
    for current, candidate, sign in ((test.right, test.left, "g"), (test.left, test.right, "l")):
        is_variable = (
            isinstance(current, fir.Load) and current.address is variable and current in recent
        )
        if is_variable and test.predicate in ("gt", "ge", "lt", "le"):
            assert isinstance(current, fir.Load)
            numbering = Numbering(lambda load: load if load in recent else None)
            is_same = numbering.of(candidate) == numbering.of(store.value)
            if region.uses_once(current) and region.uses_once(test) and is_same:
                return "max" if test.predicate.startswith(sign) else "min", current
    return None


def reduction_operator(variable: Value, region: Region) -> str | None:
    """The operator, if all that the region does with the variable is to accumulate into it."""
    return common_operator(variable, region.users_of(variable), region)


def common_operator(variable: Value, users: Sequence[Op], region: Region) -> str | None:
    """Like `reduction_operator`, but looks only at the given users of the variable."""
    operators: set[str] = set()
    accounted: set[Op] = set()
    for user in users:
        if isinstance(user, acc.Reduction):
            operators.add(user.operator)
            accounted.add(user)
        elif isinstance(user, fir.Store) and (extreme := _extreme(user, variable, region)):
            operators.add(extreme[0])
            accounted.update([user, extreme[1]])
        elif isinstance(user, fir.Store) and (load := _complex_sum(user, variable, region)):
            operators.add("add")
            accounted.update([user, load])
        elif isinstance(user, fir.Store) and user.address is variable:
            chain = _chain(user.value, variable, region)
            if chain is None:
                return None
            accounted.update([user, chain[0]])
            for step in chain:
                if isinstance(step, arith.Binary):
                    operator = _OPERATORS[step.mnemonic]
                    operators.add(_ON_BITS[operator] if step.type == I1 else operator)
    return operators.pop() if len(operators) == 1 and accounted.issuperset(users) else None


def touching(variable: Value, region: Region) -> list[Op]:
    """The ops that use the variable, or its real or imaginary part."""
    users = (
        region.users_of(op) if isinstance(op, fir.Offset) else [op]
        for op in region.users_of(variable)
    )
    return [user for group in users for user in group]


def computed_from(variable: Value, region: Region) -> set[Op]:
    """The loads of the variable, and the arithmetic that their values go into."""
    found: list[Op] = [user for user in touching(variable, region) if isinstance(user, fir.Load)]
    seen = set(found)
    for op in found:
        users = (user for user in region.users_of(op) if user.PURE or _is_function(user))
        found += (new := [user for user in users if user not in seen])
        seen.update(new)
    return seen


def _is_function(op: Op) -> bool:
    return isinstance(op, fir.Call) and op.type != VOID


def is_accumulator(variable: Value, region: Region) -> bool:
    """Whether the region changes the variable, and reads it only to compute its next value."""
    if reduction_operator(variable, region):
        return True
    derived, direct = computed_from(variable, region), region.users_of(variable)
    calls = [user for user in direct if isinstance(user, fir.Call) and _is_function(user)]
    derived.update(calls)
    updates: set[Op] = set()
    for user in direct:
        if (isinstance(user, fir.Store) and user.value in derived) or (
            isinstance(user, fir.Call) and user.arguments.index(variable) in user.updates
        ):
            updates.add(user)
    users = (user for value in (variable, *derived) for user in region.users_of(value))
    return bool(updates) and all(user in derived or user in updates for user in users)


def is_updated_at_once(accumulator: Value, users: list[Op]) -> bool:
    """Whether only arithmetic and reads come between each load and the store back."""
    for user in users:
        if isinstance(user, fir.Load):
            assert user.parent is not None
            rest = user.parent.ops[user.parent.ops.index(user) :]
            following = next((op for op in rest if not only_reads(op)), None)
            if not (isinstance(following, fir.Store) and following.address is accumulator):
                return False
        elif not isinstance(user, fir.Store | acc.Reduction):
            return False
    return True


def accumulating_steps(accumulator: Value, region: Region) -> list[arith.Binary]:
    """The arithmetic between each load from a reduction variable and the store back to it."""
    return steps_before(stores_by_root(region).get(accumulator, []), accumulator)


def stores_by_root(region: Region) -> dict[Value, list[fir.Store]]:
    """With `steps_before`, one walk serves any number of accumulators."""
    found: dict[Value, list[fir.Store]] = {}
    for store in region.all(fir.Store):
        found.setdefault(root_of(store.address), []).append(store)
    return found


def steps_before(stores: list[fir.Store], accumulator: Value) -> list[arith.Binary]:
    """The arithmetic that leads from loads of the accumulator to these stores."""
    steps: list[arith.Binary] = []
    known: dict[Value, bool] = {}

    def carries(value: Value) -> bool:
        if value not in known:
            if isinstance(value, fir.Load):
                known[value] = root_of(value.address) is accumulator
            else:
                is_glue = isinstance(value, arith.MakeComplex | arith.ComplexPart)
                sources = value.operands() if isinstance(value, Op) and is_glue else []
                carrying = [carries(source) for source in sources or carriers(value)]
                known[value] = any(carrying)
                if known[value] and isinstance(value, arith.Binary):
                    steps.append(value)
        return known[value]

    for store in stores:
        carries(store.value)
    return steps
