"""Checks that IR is well formed, so that a faulty pass is caught before it makes wrong code."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

from accfort.diagnostics import CompileError
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import acc, fir, gpu
from accfort.ir.types import VOID, Box, Ref, Void

_WORDS = {
    "mode": ("seq", "independent", "auto", "unordered"),
    "default": ("none", "present"),
    "operator": (
        "add",
        "mul",
        "max",
        "min",
        "iand",
        "ior",
        "ieor",
        "land",
        "lor",
        "eqv",
        "neqv",
        "latest",
    ),
    "level": acc.LEVELS,
}


def verify(module: fir.Module, after: str | None = None) -> None:
    """`after` is the pass to blame."""
    try:
        _Verifier(module).region(module.body)
    except _Invalid as invalid:
        op, problem = invalid.args
        blame = f" after the pass '{after}'" if after else ""
        raise CompileError(op.location, f"invalid IR at '{op.op_name}'{blame}: {problem}") from None


class _Invalid(Exception):
    """Its arguments are the op and what is wrong with it."""


def _symbols(region: Region) -> dict[str, Op]:
    symbols: dict[str, Op] = {}
    for op in region.ops:
        if isinstance(op, fir.Function | fir.Global | acc.Global | acc.Recipe):
            if op.name in symbols:
                raise _Invalid(op, f"@{op.name} is defined twice")
            symbols[op.name] = op
    return symbols


class _Verifier:
    def __init__(self, module: fir.Module) -> None:
        self.visible: set[Value] = set()
        self.labels: set[str] = set()
        # What is in the gpu.module may be a copy of what is outside it.
        device = gpu.module_in(module)
        self.symbols = _symbols(module.body) | (_symbols(device.body) if device else {})

    def region(self, region: Region) -> None:
        visible, labels = self.visible, self.labels
        if names := {op.name for op in region.ops if type(op) is fir.Label}:
            self.labels = labels | names
        visible.update(region.arguments)
        for op in region.ops:
            if op.parent is not region:
                raise _Invalid(op, "it does not know its region")
            operands = op.operands()
            for operand in operands:
                if operand not in visible:
                    raise _Invalid(op, "an operand is not defined before it")
                if operand.uses.get(op) != operands.count(operand):
                    raise _Invalid(op, "an operand does not know of this use")
            for rule in _RULES_OF[type(op)]:
                if problem := rule(self, op):
                    raise _Invalid(op, problem)
            if op.REGIONS:
                for inner in op.regions():
                    if inner.owner is not op:
                        raise _Invalid(op, "a region does not know that it belongs to this op")
                    self.region(inner)
            if type(op.type) is not Void:
                visible.add(op)
        visible.difference_update(region.arguments, region.ops)
        self.labels = labels

    # ---- Rules. Each says what is wrong with an op, if anything.

    def goto(self, op: fir.Goto) -> str | None:
        is_known = op.label in self.labels
        return None if is_known else f"no enclosing region has the label '{op.label}'"

    def call(self, op: fir.Call | acc.Launch | gpu.Launch) -> str | None:
        name = op.callee if isinstance(op, fir.Call) else op.kernel
        callee = self.symbols.get(name)
        if not isinstance(callee, fir.Function):
            return f"@{name} is not a function"
        if [a.type for a in op.arguments] != [a.type for a in callee.body.arguments]:
            return f"the arguments do not match those of @{name}"
        return None if op.type == callee.result else f"@{name} gives {callee.result}"

    def result(self, op: fir.Return) -> str | None:
        function = next((o for o in op.ancestors() if isinstance(o, fir.Function)), None)
        if function is None or function.result != (op.value.type if op.value else VOID):
            return "it does not give its function's result type"
        return None

    def symbol(self, op: fir.AddressOf | acc.Replica) -> str | None:
        name = op.name if isinstance(op, fir.AddressOf) else op.recipe
        return None if name is None or name in self.symbols else f"@{name} is not defined"

    def branches(self, op: fir.If) -> str | None:
        for branch in op.regions() if op.type != VOID else ():
            last = branch.ops[-1] if branch.ops else None
            if not (isinstance(last, fir.Result) and last.value.type == op.type):
                return f"a branch does not give {op.type}"
        return None

    def on_host(self, op: acc.Directive) -> str | None:
        is_nested = any(isinstance(o, acc.Compute) for o in op.ancestors())
        return "it is inside a compute construct" if is_nested else None

    def declared(self, op: Op) -> str | None:
        return op.check()

    def replicas(self, op: acc.Replicating) -> str | None:
        """Passes pick clauses by their class, and would drop a misplaced one in silence."""
        lists: dict[type[Op], list[Value]] = {
            acc.Private: op.privates,
            acc.Firstprivate: op.firstprivates,
            acc.Reduction: op.reductions,
        }
        for kind, clauses in lists.items():
            if not all(isinstance(clause, kind) for clause in clauses):
                return f"a {kind.NAME.removeprefix('acc.')} operand is not an {kind.NAME}"
        return None

    def device_clauses(self, op: acc.Tunable) -> str | None:
        if all(isinstance(group, acc.DeviceClauses) for group in op.device_clauses):
            return None
        return "a deviceClauses operand is not an acc.device_clauses"

    def words(self, op: Op) -> str | None:
        for field, known in _WORDS.items():
            if (word := getattr(op, field, None)) is not None and word not in known:
                return f"'{word}' is no {field}; use one of {', '.join(known)}"
        return None

    def variable(self, op: acc.MapInfo | acc.Entry) -> str | None:
        if isinstance(op.var_ptr, acc.Privatize) or isinstance(op.var_ptr.type, Ref | Box):
            return None
        return "varPtr is neither an address nor a box"


_Rule: TypeAlias = Callable[[_Verifier, Any], str | None]
_RULES: dict[_Rule, tuple[type[Op], ...]] = {
    _Verifier.goto: (fir.Goto,),
    _Verifier.call: (fir.Call, acc.Launch, gpu.Launch),
    _Verifier.result: (fir.Return,),
    _Verifier.symbol: (fir.AddressOf, acc.Replica),
    _Verifier.branches: (fir.If,),
    _Verifier.on_host: (acc.Directive,),
    _Verifier.replicas: (acc.Replicating,),
    _Verifier.device_clauses: (acc.Tunable,),
    _Verifier.words: (acc.Scheduled, acc.Compute, acc.Data, acc.Reduction, acc.Routine),
    _Verifier.variable: (acc.MapInfo, acc.Entry),
}


class _RulesOfClass(dict[type[Op], list[_Rule]]):
    """Chosen once for each class of op, since tests verify after every pass."""

    def __missing__(self, kind: type[Op]) -> list[_Rule]:
        self[kind] = [] if kind.check is Op.check else [_Verifier.declared]
        self[kind] += [rule for rule, kinds in _RULES.items() if issubclass(kind, kinds)]
        return self[kind]


_RULES_OF = _RulesOfClass()
