"""Gives each OpenMP thread's private copy of device or managed data its own CUDA memory.

    !$omp parallel private(a_d) ; a_d = 0

gfortran makes the copy with malloc. So a step before each statement that names it moves it to CUDA
memory, unless it is there already. A copy that no such step can move is refused.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from accfort.diagnostics import CompileError, Location
from accfort.expand.cuda.additions import Additions
from accfort.expand.cuda.deferred_shapes import is_redeclared
from accfort.expand.cuda.names import names_in
from accfort.expand.cuda.steps import Steps, ask, bounds_of
from accfort.expand.operands import Operand, lookup
from accfort.fortran.cuda import data as cuda_data
from accfort.fortran.semantics.symbols import Attribute, DerivedType, Scope, Variable
from accfort.fortran.source.statement_kinds import DIVIDERS, Kind
from accfort.fortran.statements.host_places import Place

_WORD = "target|teams|distribute|parallel|masked|master|taskloop|do|simd|loop|sections|workshare"
_OPENING = re.compile(rf"(?:{_WORD})+|single|scope|task(?!wait|group|yield)")
_LOOP = re.compile(r"(?:do|simd|loop|distribute)$")
_LISTED = re.compile(
    r"((?:first|last|copy)?private|reduction|copyin|linear|shared)\((?:[^()]*:)?([\w$,]*)\)"
)
_DEFAULT = re.compile(r"default\((\w+)\)")
_DEPTH = re.compile(r"(?:collapse|ordered)\((\d+)")
_MOVABLE = ("private", "firstprivate", "lastprivate")
_IN_CUDA_MEMORY = (*cuda_data.ON_DEVICE, "managed")


@dataclass(eq=False)
class _Construct:
    kind: str
    text: str
    location: Location
    start: Place
    is_innermost: bool  # of the directives before that statement

    @property
    def needs_no_end(self) -> bool:
        return bool(_LOOP.search(self.kind)) or (
            self.is_innermost and self.start.kind is Kind.BLOCK
        )

    def listed(self) -> list[tuple[str, str]]:
        found = _LISTED.findall(self.text)
        return [(clause, name) for clause, names in found for name in names.split(",")]

    def holds(self, place: Place) -> bool:
        """Whether a statement of ours before the place would be inside it."""
        if place.statement.index < self.start.statement.index:
            return False
        if not self.needs_no_end:
            return True
        depth = max(map(int, _DEPTH.findall(self.text)), default=1)
        return len(place.around) >= len(self.start.around) + depth


def private_copies(places: list[Place], additions: Additions) -> dict[Place, list[str]]:
    """The lines that must come before each place."""
    wanted: dict[Place, dict[str, Variable]] = defaultdict(dict)
    statements = additions.unit.file.structure.statements
    for place, constructs in _constructs_around(places):
        last = place.last if place.statement.is_directive else place.statement.index
        covered = statements[place.statement.index : last + 1] if constructs else []
        for name in dict.fromkeys(names_in(" ".join(s.text.string for s in covered))):
            if (variable := _cuda_variable(place.scope, name)) is None:
                continue
            copiers = list(_copiers(name, variable, constructs))
            for construct, clause in copiers:
                _check(name, variable, clause, construct.location)
                additions.file.copies_privately |= clause != "private"
            if copiers and (holder := _holder(place, copiers[-1][0], constructs)):
                wanted[holder][name] = variable
    return {place: _moves(place, variables, additions) for place, variables in wanted.items()}


def _constructs_around(places: list[Place]) -> Iterator[tuple[Place, list[_Construct]]]:
    """Outermost first."""
    around: list[_Construct] = []
    for place in places:
        index, directives = place.statement.index, place.statement.openmp
        ended = [c for c in around if c.needs_no_end and index > c.start.last]
        around = [c for c in around if c not in ended]
        for text, location in directives:
            opening = _OPENING.match(text.removeprefix("end"))
            construct = _Construct(
                opening[0] if opening else "", text, location, place, location == directives[-1][1]
            )
            for clause, name in construct.listed():
                if clause not in (*_MOVABLE, "shared"):
                    if variable := _cuda_variable(place.scope, name):
                        _check(name, variable, clause, location)
            if not text.startswith("end"):
                around += [construct] * bool(opening)
            elif ended and ended[-1].kind == construct.kind:
                ended.pop()
            elif around and around[-1].kind == construct.kind and not around[-1].needs_no_end:
                around.pop()
        yield place, around


def _cuda_variable(scope: Scope, name: str) -> Variable | None:
    symbol = lookup(scope, name)
    if not isinstance(symbol, Variable) or symbol.has(Attribute.POINTER) or symbol.selector:
        return None
    return (
        symbol
        if symbol.cuda in _IN_CUDA_MEMORY or cuda_data.owns_cuda_memory(symbol.type)
        else None
    )


def _copiers(
    name: str, variable: Variable, constructs: list[_Construct]
) -> Iterator[tuple[_Construct, str]]:
    """The constructs that make a copy, and the clause that each has or implies for it."""
    is_shared = variable.module is not None or variable.has(Attribute.SAVE)
    for construct in constructs:
        if lookup(construct.start.scope, name) is not variable:  # a block inside declares it
            is_shared = False
            continue
        clauses = [clause for clause, listed in construct.listed() if listed == name]
        clauses = clauses or _DEFAULT.findall(construct.text)
        if not clauses and re.search("parallel|teams", construct.kind):
            clauses = ["shared"]
        if not clauses and "task" in construct.kind and not is_shared:
            clauses = ["firstprivate"]
        if "shared" in clauses:
            is_shared = is_shared or "task" not in construct.kind
        elif clauses and clauses != ["none"]:
            is_shared = False
            yield from ((construct, clause) for clause in clauses)


def _check(name: str, variable: Variable, clause: str, location: Location) -> None:
    is_movable = variable.has(Attribute.ALLOCATABLE) or (
        is_redeclared(variable) and not cuda_data.is_static(variable)
    )
    # gfortran copies a scalar in line, and an array with memcpy, which the driver redirects.
    is_read_in_line = clause != "private" and not variable.rank and variable.cuda != "managed"
    if clause not in _MOVABLE or (
        variable.cuda in _IN_CUDA_MEMORY and (is_read_in_line or not is_movable)
    ):
        held = f"is {variable.cuda} data" if variable.cuda else "has components in CUDA memory"
        raise CompileError(
            location,
            f"OpenMP would put each thread's '{name}' in the host's memory, as {clause}, and it "
            f"{held}; make it shared, or declare it in a 'block' inside the region",
        )


def _holder(place: Place, copier: _Construct, constructs: list[_Construct]) -> Place | None:
    """The outermost statement around the place before which OpenMP allows another."""
    if any("workshare" in construct.kind for construct in constructs):
        return None  # which has no launch and no transfer
    for outer in (*place.around, place):
        is_atomic = any(text.startswith("atomic") for text, _ in outer.statement.openmp)
        begun = (c for c in constructs if c.start.statement.index <= outer.statement.index)
        if copier.holds(outer) and all(c.holds(outer) for c in begun) and not is_atomic:
            is_end = outer.kind in DIVIDERS or outer.kind is Kind.END_DO
            return None if is_end else outer
    return None


def _moves(place: Place, variables: dict[str, Variable], additions: Additions) -> list[str]:
    steps = Steps(place, additions)
    for name, variable in variables.items():
        whole = replace(variable, attributes=variable.attributes | {Attribute.ALLOCATABLE})
        whole = whole if is_redeclared(variable) else variable
        _move(
            steps,
            Operand(name, variable.type, variable.rank, variable.location, variable.cuda, whole),
            (),
        )
    return [*steps.opening(), "end block"]


def _move(steps: Steps, data: Operand, outer_types: tuple[DerivedType, ...]) -> None:
    """gfortran copies a polymorphic value by its type's own function, which needs no help."""
    if data.type.polymorphic or data.has(Attribute.POINTER):
        return
    is_allocatable, derived = data.has(Attribute.ALLOCATABLE), data.type.derived
    if is_allocatable and data.memory in _IN_CUDA_MEMORY:
        steps.adopt(data)
    if derived is None or not cuda_data.owns_cuda_memory(data.type):
        return
    if derived in outer_types:
        raise CompileError(
            steps.place.statement.text.location,
            f"OpenMP cannot give each thread its own '{data.text.partition('%')[0]}', whose "
            "recursive type has components in CUDA memory; declare it in a 'block' in the region",
        )
    with steps.when(ask("allocated", data.text) if is_allocatable else ".true."):
        indices = [steps.variable("integer(8)") for _ in range(data.rank)]
        for index, (lower, upper) in zip(indices, bounds_of(data), strict=True):
            steps.add(f"do {index} = {lower}, {upper}")
        if indices:
            data = replace(data, text=f"{data.text}({', '.join(indices)})", rank=0)
        for part in derived.components:
            if not part.name.startswith("_"):
                _move(steps, data.component(part), (*outer_types, derived))
        steps.add(*["end do"] * len(indices))
