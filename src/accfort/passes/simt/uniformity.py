"""Which values differ among a block's threads, and which ops all of them reach together.

A value varies unless it is known not to. An op with an effect varies, as does all that comes from
the thread's index, from a variable whose address is used, or from a store that only some threads
reach. The one assumption about memory is that the kernel has no data race.
"""

from __future__ import annotations

from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import fir, gpu
from accfort.passes.rewriting.inlining import is_plain_access

WAITS = (gpu.Barrier, gpu.SyncWarp, gpu.Shuffle, gpu.Ballot)


class Uniformity:
    """Of a kernel that calls nothing that knows its thread.

    Threads that load from one address get one value, or the program has a race. Only where
    `has_atomics` may it have ordered them in some other way than by a barrier.
    """

    def __init__(self, body: Region, *, has_atomics: bool) -> None:
        self.has_atomics = has_atomics
        self.plain_variables = plain_variables(body)
        self.varying: set[Value] = set()  # a variable is here if what it holds varies
        self.divergent: set[Op] = set()  # the ops that only some threads may reach
        self._labels = {goto: fir.label_of(goto) for goto in body.all(fir.Goto)}
        self._last_labels = _last_labels(body)
        known = -1
        while known != (known := len(self.varying) + len(self.divergent)):
            self._visit(body, is_divergent=False)
        # Those by which some threads return, after which they count for nothing.
        self.returns = {
            goto
            for goto, label in self._labels.items()
            if goto in self.divergent and label in self._last_labels
        }
        # The waits, and all control flow that leads round or past one.
        self.collective: set[Op] = set()
        self._find_collective(body)

    def is_reached_together(self) -> bool:
        return self.collective.isdisjoint(self.divergent)

    def _visit(self, region: Region, *, is_divergent: bool) -> None:
        for op in region.ops:
            if is_divergent:
                self.divergent.add(op)
            is_apart, differs = op in self.divergent, not self.varying.isdisjoint(op.operands())
            if (
                isinstance(op, fir.Store)
                and op.address in self.plain_variables
                and (is_apart or differs)
            ):
                self.varying.add(op.address)
            elif isinstance(op, fir.Goto) and is_apart:
                if self._labels[op] not in self._last_labels:
                    self.divergent.update(self._span(op))
            for inner in op.regions():
                if differs or not isinstance(op, fir.DoLoop):
                    self.varying.update(inner.arguments)
                self._visit(inner, is_divergent=is_apart or differs)
            if self._varies(op, differs):
                self.varying.add(op)

    def _varies(self, op: Op, differs: bool) -> bool:
        match op:
            case gpu.Index():
                return op.mnemonic == "gpu.thread_id"
            case gpu.Barrier():
                return False
            case fir.Alloca():
                return op not in self.plain_variables
            case fir.Load():
                return differs or (self.has_atomics and op.address not in self.plain_variables)
            case fir.If():
                results = (last for side in op.regions() for last in side.ops[-1:])
                return differs or any(
                    isinstance(r, fir.Result) and r in self.varying for r in results
                )
        return differs or not (op.PURE or isinstance(op, fir.Result))

    def _span(self, goto: fir.Goto) -> list[Op]:
        """From the op that holds the goto to its label, both included."""
        label = self._labels[goto]
        assert label is not None and label.parent is not None
        holder = next(op for op in goto.self_and_ancestors() if op.parent is label.parent)
        first, last = sorted(map(label.parent.ops.index, (holder, label)))
        return label.parent.ops[first : last + 1]

    def _find_collective(self, body: Region) -> None:
        pending: list[Op] = [op for op in body.walk() if isinstance(op, WAITS)]
        while pending:
            for op in pending:
                self.collective.update(o for o in op.self_and_ancestors() if body.contains(o))
            pending = [
                end
                for goto, label in self._labels.items()
                if goto not in self.collective
                and goto not in self.returns
                and not self.collective.isdisjoint(self._span(goto))
                for end in (goto, label)
                if end is not None
            ]


def plain_variables(body: Region) -> set[Value]:
    """The local variables that are only loaded and stored whole."""
    return {
        variable
        for variable in body.used_values()
        if isinstance(variable, fir.Alloca)
        and variable.count is None
        and all(is_plain_access(user, variable) for user in body.users_of(variable))
    }


def _last_labels(region: Region) -> set[Op]:
    """Those after which a thread does nothing more."""
    found: set[Op] = set()
    for op in reversed(region.ops):
        if isinstance(op, fir.Label):
            found.add(op)
        elif isinstance(op, fir.Scope):
            return found | _last_labels(op.body)
        elif not (op.PURE or isinstance(op, fir.Load | fir.Alloca)):
            break
    return found
