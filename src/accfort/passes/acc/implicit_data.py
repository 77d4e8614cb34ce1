"""Gives each variable that a compute construct uses, and no clause names, its implied clause.

    acc.parallel { ... %a ... %n ... }

becomes

    %0 = acc.copyin varPtr(%a) dataClause(acc_copy) implicit
    %1 = acc.firstprivate varPtr(%n) implicit
    acc.parallel dataOperands(%0) firstprivate(%1) { ... %0 ... %1 ... }
    acc.copyout accPtr(%0) varPtr(%a) dataClause(acc_copy) implicit

The rules are those of OpenACC 2.6.2. One is added: a derived-type variable in no clause brings
along the pointer and allocatable members that the region names, since a shallow copy would
leave the device with the host's addresses. Those of a scalar get clauses of their own. The rest,
which lie in arrays or are reached by callees and pointers, are left to the runtime.
"""

from __future__ import annotations

from accfort.advice import advice_at
from accfort.diagnostics import CompileError
from accfort.ir.analysis import constructs, members, memory
from accfort.ir.analysis.constructs import TypeCategory
from accfort.ir.analysis.liveness import Liveness
from accfort.ir.analysis.reductions import is_accumulator, reduction_operator
from accfort.ir.builder import Builder
from accfort.ir.core import Op, Region, Value
from accfort.ir.dialects import acc, fir
from accfort.ir.types import Character, Record, element_type, is_descriptor_storage, rank_of
from accfort.passes.context import PassContext
from accfort.passes.rewriting import replicas

_ENTRIES: dict[str, type[acc.Entry]] = {
    "copy": acc.Copyin,
    "reduction": acc.Copyin,
    "present": acc.Present,
    "no_create": acc.NoCreate,
    "deviceptr": acc.DevicePtr,
    "attach": acc.Attach,
}
_EXITS: dict[str, type[acc.Exit]] = {
    "copy": acc.Copyout,
    "reduction": acc.Copyout,
    "present": acc.Delete,
    "no_create": acc.Delete,
    "attach": acc.Detach,
}


def run(module: fir.Module, context: PassContext) -> None:
    bodies = {f.name: f.body for f in fir.functions(module, "routine") if f.body.ops}
    for compute in module.body.all(acc.Compute):
        _Region(compute, context).complete()
        _name_members(compute, bodies)


def add_copies(compute: acc.Compute, variables: list[Value], context: PassContext) -> None:
    """For the scalars whose values an earlier pass has found to be the construct's results."""
    if variables:
        region = _Region(compute, context)
        compute.body.replace_uses(
            {variable: region.add("copy", variable, None, []) for variable in variables}
        )


def _name_members(compute: acc.Compute, bodies: dict[str, Region]) -> None:
    copies = [
        entry
        for entry in compute.data_operands
        if isinstance(entry, acc.Copyin)
        and entry.implicit
        and isinstance(element_type(entry.type), Record)
    ]
    used = members.used_members(compute.body, bodies) if copies else set()
    # A pointer that nothing is seen to use may be undefined, or lead to all the program's data.
    unseen = members.unseen_pointers(compute.body, bodies) - used if copies else set()
    for entry in copies:
        entry.members = tuple(
            f"{record.name}.{name}" + ".attach" * ((record, name) in unseen)
            for record, name in members.reachable(entry.type, used | unseen)
        )


class _Region:
    def __init__(self, compute: acc.Compute, context: PassContext) -> None:
        self.compute = compute
        self.report = context.report
        self.default = constructs.visible_default(compute)
        self.permissive, self.sanitize = context.permissive, context.sanitize
        self.writes = memory.Writes(compute.body)
        self.has_loops = bool(constructs.directly_nested_loops(compute.body))
        indices = {store.address: None for store in compute.body.all(fir.Store) if store.index}
        self.indices = Liveness(compute.body, indices)
        self.remarks: dict[str, list[str]] = {}

    def complete(self) -> None:
        compute = self.compute
        mapped: dict[Value, Value] = {}
        copies: list[acc.Replica] = []
        for clause in compute.replicas():
            if isinstance(clause, acc.Reduction) and isinstance(clause.var_ptr, fir.Variable):
                name = self.visible_clause(clause.var_ptr) or "reduction"
                clause.var_ptr = self.add(name, clause.var_ptr, clause, clause.bounds)
        for variable in compute.body.live_ins():
            if not isinstance(variable, fir.Variable):
                continue
            users = compute.body.users_of(variable)
            if constructs.used_only_by_private(variable, compute.body):
                continue
            name = self.clause_for(variable, users)
            if name in ("private", "firstprivate"):
                make = replicas.private if name == "private" else replicas.firstprivate
                copies.append(make(variable))
                self.remarks.setdefault(name, []).append(variable.name)
                continue
            mapped[variable] = self.add(name, variable, None, self.reduced_section(variable))
            if not self.visible_clause(variable):
                self.add_members(variable, variable.name, "copy" if name == "copy" else "attach")
        replicas.attach(compute, copies)
        compute.body.replace_uses(mapped)
        for name, variables in self.remarks.items():
            self.report.remark(compute.location, f"implicit {name}({', '.join(variables)})")

    def visible_clause(self, variable: fir.Variable) -> str | None:
        """How to find a variable that an enclosing directive has dealt with."""
        found = constructs.visible_data_clause(self.compute, variable)
        if found is None:
            if variable.declared is None:
                return None
            return "deviceptr" if variable.declared == "deviceptr" else "present"
        holder, entry = found
        if isinstance(entry, acc.NoCreate | acc.DevicePtr):
            return entry.data_clause.removeprefix("acc_")
        # That construct may have mapped nothing, or only attached the pointer.
        return "copy" if holder.if_ or isinstance(entry, acc.Attach) else "present"

    def clause_for(self, variable: fir.Variable, users: list[Op]) -> str:
        is_index = replicas.is_loop_index(users)
        is_strict = self.default == "none" and not self.permissive
        if replicas.is_private_index(variable, users, self.compute) or (is_index and is_strict):
            return "firstprivate" if self.indices.at_entry(variable) else "private"
        if visible := self.visible_clause(variable):
            return visible
        if constructs.used_only_by_reduction(variable, self.compute.body):
            return "reduction"
        if any(isinstance(user, acc.Reduction) for user in users):
            return "firstprivate" if self.is_reduced_for_local_use(variable, users) else "reduction"
        is_scalar = constructs.type_category(variable.type) is TypeCategory.SCALAR
        if self.default == "none" and not (
            is_index or all(isinstance(u, acc.Replica) for u in users)
        ):
            others = constructs.data_users(variable, self.compute.body)
            place = next(user for user in others if not isinstance(user, acc.Private)).location
            text = (
                f"'{variable.name}' is in no clause, and default(none) applies; "
                "name it in a data, private or firstprivate clause"
            )
            if is_strict or not is_scalar:
                raise CompileError(
                    place, text, [(self.compute.location, "the construct starts here")]
                )
            self.report.warn(place, f"{text}, or other compilers may refuse it")
        if not is_scalar:
            return "present" if self.default == "present" else "copy"
        # A private scalar would give each gang its own counter, and lose the count.
        if isinstance(self.compute, acc.Kernels) or replicas.is_atomic(users):
            return "copy"
        if self.compute.copies_scalars and self.writes.may_change(variable):
            return "copy"
        if self.permissive and self.is_unnamed_reduction(variable, users):
            return "copy"
        if replicas.equivalent(variable, self.compute.body) and self.writes.may_change(variable):
            return "copy"
        return "firstprivate"

    def is_unnamed_reduction(self, variable: fir.Variable, users: list[Op]) -> bool:
        """Whether loops accumulate a value in it that only the host can be meant to use."""
        compute = self.compute
        changes = [user for user in users if isinstance(user, fir.Store | fir.Call)]
        is_one_gang = isinstance(compute, acc.Serial) or not (compute.num_gangs or self.has_loops)
        loops = (acc.Loop, fir.DoLoop, fir.Forever) if is_one_gang else acc.Loop
        if not all(any(isinstance(op, loops) for op in user.ancestors()) for user in changes):
            return False
        if not (changes and is_accumulator(variable, compute.body)):
            return False
        operator = reduction_operator(variable, compute.body)
        advice = advice_at(compute.location)
        remedy = advice.reduction(operator, variable.name) if operator else f"copy({variable.name})"
        self.report.warn(
            changes[0].location,
            f"'{variable.name}' is in no clause, so other compilers may lose what is accumulated "
            f"in it; add {remedy}",
        )
        # The checker names a reduction among gangs as a race, and any other sum as lost.
        return not self.sanitize or (operator is not None and not is_one_gang)

    def is_reduced_for_local_use(self, variable: fir.Variable, users: list[Op]) -> bool:
        """Whether each iteration of an outer loop resets the accumulator, so none may share it."""
        if not isinstance(self.compute, acc.Parallel) or rank_of(variable.type):
            return False
        return any(
            isinstance(user, fir.Store) and any(isinstance(o, acc.Loop) for o in user.ancestors())
            for user in users
        )

    def reduced_section(self, variable: fir.Variable) -> list[Value]:
        """The bounds, if the only use is one reduction of a section that is known at launch."""
        body = self.compute.body
        if not constructs.used_only_by_reduction(variable, body):
            return []
        first, *others = constructs.data_users(variable, body)
        assert isinstance(first, acc.Reduction)
        is_known = first.var_ptr is variable and not any(map(body.contains, first.bounds))
        return first.bounds if is_known and not others else []

    def add(
        self, clause: str, variable: Value, before: Op | None, bounds: list[Value]
    ) -> acc.Entry:
        name = constructs.name_of(variable)
        entry = _ENTRIES[clause](
            var_ptr=variable,
            bounds=list(bounds),
            name=name,
            data_clause=f"acc_{clause}",
            implicit=True,
            unmodified=before is None and not self.writes.may_change(variable),
            type=variable.type,
        )
        self.compute.data_operands.append(Builder.before(before or self.compute).add(entry))
        if kind := _EXITS.get(clause):
            leaving = kind(
                acc_ptr=entry,
                var_ptr=variable if kind is acc.Copyout else None,
                bounds=list(bounds),
                name=name,
                data_clause=entry.data_clause,
                implicit=True,
                location=self.compute.end or self.compute.location,
            )
            Builder.after(self.compute).add(leaving)
        self.remarks.setdefault("copy" if clause == "reduction" else clause, []).append(name)
        return entry

    def add_members(self, variable: fir.Variable, name: str, clause: str) -> None:
        named = {
            held.uniq_name
            for entry in self.compute.data_operands
            if (held := constructs.variable_of(entry))
        }
        for fields in self.member_paths(variable, ()):
            uniq_name = "%".join([variable.uniq_name, *fields])
            if uniq_name in named:
                continue
            builder = Builder.before(self.compute)
            address: Value = variable
            for field in fields:
                parent = builder.address(builder.data(address, nullable=True))
                address = builder.component(parent, field, nullable=True)
            member = fir.Declare(
                "%".join([name, *fields]),
                uniq_name,
                variable.storage,
                pointer=variable.pointer,
                target=variable.target,
                memory=address,
                type=address.type,
            )
            entry = self.add(clause, builder.add(member), None, [])
            entry.unmodified = not self.writes.may_change(variable)

    def member_paths(self, value: Value, fields: tuple[str, ...]) -> dict[tuple[str, ...], None]:
        """The component names that lead from a scalar to each descriptor used, parents first."""
        paths: dict[tuple[str, ...], None] = {}
        for user in self.compute.body.users_of(value) if rank_of(value.type) == 0 else ():
            if isinstance(user, fir.Coordinate):
                if is_descriptor_storage(user.type) and not self.is_left_out(user):
                    paths[*fields, user.field] = None
                paths |= self.member_paths(user, (*fields, user.field))
            elif isinstance(user, fir.Load | fir.BoxAddress):
                paths |= self.member_paths(user, fields)
        return paths

    def is_left_out(self, descriptor: Value) -> bool:
        """One that is only assigned has no data to bring. The runtime finds a deferred length."""
        if element_type(descriptor.type) == Character(None) and not rank_of(descriptor.type):
            return True
        return all(isinstance(user, fir.Store) for user in descriptor.users())
