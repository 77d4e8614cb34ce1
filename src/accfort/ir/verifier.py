"""Checks that IR is well formed, so that a faulty pass is caught before it makes wrong code."""

from __future__ import annotations

from accfort.diagnostics import CompileError
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import acc, fir, gpu
from accfort.ir.types import VOID, Box, Ref

_HOLDERS = (acc.Scheduled, acc.Compute, acc.Data, acc.Reduction, acc.Routine)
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


def verify(module: fir.Module) -> None:
    _Verifier(module).region(module.body, set())


def _symbols(region: Region) -> dict[str, Op]:
    symbols: dict[str, Op] = {}
    for op in region.ops:
        if isinstance(op, fir.Function | fir.Global | acc.Global | acc.Recipe):
            if op.name in symbols:
                raise _invalid(op, f"@{op.name} is defined twice")
            symbols[op.name] = op
    return symbols


class _Verifier:
    def __init__(self, module: fir.Module) -> None:
        self.visible: set[Value] = set()
        # What is in the gpu.module may be a copy of what is outside it.
        device = gpu.module_in(module)
        self.symbols = _symbols(module.body) | (_symbols(device.body) if device else {})

    def region(self, region: Region, labels: set[str]) -> None:
        if own := {op.name for op in region.ops if isinstance(op, fir.Label)}:
            labels = labels | own
        self.visible.update(region.arguments)
        for op in region.ops:
            if problem := self.problem(op, region, labels):
                raise _invalid(op, problem)
            for inner in op.regions():
                self.region(inner, labels)
            if op.type != VOID:
                self.visible.add(op)
        self.visible.difference_update(region.arguments, region.ops)

    def problem(self, op: Op, region: Region, labels: set[str]) -> str | None:
        if op.parent is not region:
            return "it does not know its region"
        if not self.visible.issuperset(op.operands()):
            return "an operand is not defined before it"
        if op.PURE and not isinstance(op, fir.AddressOf | acc.Tunable | acc.Scheduled):
            return op.check()  # most ops are such, and nothing below concerns them
        match op:
            case fir.Goto() if op.label not in labels:
                return f"no enclosing region has the label '{op.label}'"
            case fir.Call(callee=name) | acc.Launch(kernel=name) | gpu.Launch(kernel=name):
                return self.call_problem(op, name)
            case fir.Return():
                function = next((o for o in op.ancestors() if isinstance(o, fir.Function)), None)
                if function is None or function.result != (op.value.type if op.value else VOID):
                    return "it does not give its function's result type"
            case fir.AddressOf(name=name) | acc.Replica(recipe=str(name)):
                if name not in self.symbols:
                    return f"@{name} is not defined"
            case fir.If() if op.type != VOID:
                for branch in op.regions():
                    last = branch.ops[-1] if branch.ops else None
                    if not (isinstance(last, fir.Result) and last.value.type == op.type):
                        return f"a branch does not give {op.type}"
            case acc.Directive() if any(isinstance(o, acc.Compute) for o in op.ancestors()):
                return "it is inside a compute construct"
        return op.check() or _clause_problem(op)

    def call_problem(self, call: fir.Call | acc.Launch | gpu.Launch, name: str) -> str | None:
        callee = self.symbols.get(name)
        if not isinstance(callee, fir.Function):
            return f"@{name} is not a function"
        if [a.type for a in call.arguments] != [a.type for a in callee.body.arguments]:
            return f"the arguments do not match those of @{name}"
        return None if call.type == callee.result else f"@{name} gives {callee.result}"


def _clause_problem(op: Op) -> str | None:
    """Passes pick clauses by their class, and would drop a misplaced one in silence."""
    if isinstance(op, acc.Replicating):
        lists: dict[type[Op], list[Value]] = {
            acc.Private: op.privates,
            acc.Firstprivate: op.firstprivates,
            acc.Reduction: op.reductions,
        }
        for kind, clauses in lists.items():
            if not all(isinstance(clause, kind) for clause in clauses):
                return f"a {kind.NAME.removeprefix('acc.')} operand is not an {kind.NAME}"
    if isinstance(op, acc.Tunable):
        if not all(isinstance(group, acc.DeviceClauses) for group in op.device_clauses):
            return "a deviceClauses operand is not an acc.device_clauses"
    for field, known in _WORDS.items() if isinstance(op, _HOLDERS) else ():
        if (word := getattr(op, field, None)) not in (None, *known):
            return f"'{word}' is no {field}; use one of {', '.join(known)}"
    if isinstance(op, acc.MapInfo | acc.Entry) and not isinstance(op.var_ptr, acc.Privatize):
        if not isinstance(op.var_ptr.type, Ref | Box):
            return "varPtr is neither an address nor a box"
    return None


def _invalid(op: Op, problem: str) -> CompileError:
    return CompileError(op.location, f"invalid IR at '{op.op_name}': {problem}")
