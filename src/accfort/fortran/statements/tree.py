"""Typed statements and directives: the bodies of device code, and the skeletons of host code."""

from __future__ import annotations

from dataclasses import dataclass, field

from accfort.diagnostics import Location
from accfort.fortran.semantics.expressions import Expr, IntrinsicCall, ProcedureCall
from accfort.fortran.semantics.symbols import CommonBlock, Scope, Variable
from accfort.fortran.source.text import Text


@dataclass(eq=False, kw_only=True)
class Statement:
    location: Location


@dataclass(eq=False)
class Label(Statement):
    """A branch target, placed before its statement.

    The label of an `end do`, or of a labelled do's `continue`, is last in the innermost body;
    that of an `end if` or `end select` follows the construct.
    """

    number: int


@dataclass(eq=False)
class Assignment(Statement):
    """`value` has been converted to the target's type. Defined assignment is a `Call`."""

    target: Expr
    value: Expr


@dataclass(eq=False)
class PointerAssignment(Statement):
    """`nullify(p)` and `p => null()` have no target. Upper bounds mean rank remapping."""

    pointer: Expr
    target: Expr | None
    lower_bounds: list[Expr] = field(default_factory=list)
    upper_bounds: list[Expr] = field(default_factory=list)


@dataclass(eq=False)
class Allocate(Statement):
    """Of one allocatable. With no bounds, an array takes those of `mold`, which `source` is too."""

    variable: Expr
    bounds: list[tuple[Expr | None, Expr]]
    mold: Expr | None = None
    source: Expr | None = None


@dataclass(eq=False)
class Deallocate(Statement):
    variable: Expr


@dataclass(eq=False)
class Call(Statement):
    call: ProcedureCall | IntrinsicCall


@dataclass(eq=False)
class If(Statement):
    """Also the one-line form. `else if` is a branch; `else` is a branch with no condition."""

    branches: list[tuple[Expr | None, list[Statement]]]


@dataclass(eq=False)
class LoopControl:
    """Bounds and step have been converted to the index's type."""

    index: Variable
    first: Expr
    last: Expr
    step: Expr | None
    index_text: Text


@dataclass(eq=False)
class Do(Statement):
    control: LoopControl
    body: list[Statement]


@dataclass(eq=False)
class DoWhile(Statement):
    condition: Expr | None  # None: an endless `do`
    body: list[Statement]


@dataclass(eq=False)
class DoConcurrent(Statement):
    """The indices are variables of the construct. Locality lists name the outer variables."""

    controls: list[LoopControl]
    mask: Expr | None
    body: list[Statement]
    local: list[Expr] = field(default_factory=list)
    local_init: list[Expr] = field(default_factory=list)
    shared: list[Expr] = field(default_factory=list)
    reductions: list[tuple[str, Expr]] = field(default_factory=list)


@dataclass(eq=False)
class Case:
    """Each range is (low, high), either open; a single value is both. None is the default."""

    ranges: list[tuple[Expr | None, Expr | None]] | None
    body: list[Statement]


@dataclass(eq=False)
class SelectCase(Statement):
    selector: Expr
    cases: list[Case]


@dataclass(eq=False)
class Where(Statement):
    branches: list[tuple[Expr | None, list[Statement]]]


@dataclass(eq=False)
class Forall(Statement):
    controls: list[LoopControl]
    mask: Expr | None
    body: list[Statement]


@dataclass(eq=False)
class Block(Statement):
    """The block's local variables have `scope` as their scope."""

    scope: Scope
    body: list[Statement]


@dataclass(eq=False)
class Associate(Statement):
    names: list[Variable]
    body: list[Statement]


@dataclass(eq=False)
class Exit(Statement):
    construct: Statement = field(repr=False)


@dataclass(eq=False)
class Cycle(Statement):
    construct: Statement = field(repr=False)


@dataclass(eq=False)
class Goto(Statement):
    label: int


@dataclass(eq=False)
class ComputedGoto(Statement):
    labels: list[int]
    selector: Expr


@dataclass(eq=False)
class ArithmeticIf(Statement):
    value: Expr
    labels: list[int]  # negative, zero, positive


@dataclass(eq=False)
class Return(Statement):
    pass


@dataclass(eq=False)
class Stop(Statement):
    code: Expr | None
    is_error: bool


@dataclass(eq=False)
class Print(Statement):
    """`print` or `write` to a unit. Implied-do lists come as array constructors or `PrintLoop`."""

    unit: Expr | None  # None: *
    format: Expr | None  # None: list-directed. A format label is resolved to its text.
    items: list[Expr | PrintLoop]


@dataclass(eq=False)
class PrintLoop:
    control: LoopControl
    items: list[Expr | PrintLoop]


# ---- Directives


@dataclass(frozen=True)
class DataObject:
    """A variable list's item: a designator, or a common block with one designator a member."""

    text: Text
    designators: tuple[Expr, ...]
    common: CommonBlock | None = None


@dataclass(frozen=True)
class Argument:
    """An expression in a clause; None stands for `*`. The keyword is `num`, `devnum`, …"""

    value: Expr | None
    keyword: str | None = None


@dataclass(frozen=True)
class Clause:
    """A checked clause under its current name: `pcopy` is `copy`, and `host` is `self`.

    A directive's own arguments (`wait(1)`, `cache(a)`, `routine(f)`) are a clause named as the
    directive is, and the kind of an `atomic` is a clause too, `update` by default.
    """

    name: str
    location: Location
    modifiers: frozenset[str] = frozenset()  # zero, readonly, always, force, …
    objects: tuple[DataObject, ...] = ()
    arguments: tuple[Argument, ...] = ()
    words: tuple[str, ...] = ()  # a reduction's operator, a default, device type names
    device_types: tuple[str, ...] = ()  # those of the `device_type` clause that it follows


@dataclass(eq=False)
class Directive:
    name: str  # "parallel loop", "enter data", …
    location: Location
    clauses: list[Clause]
    scope: Scope = field(repr=False)

    def find(self, name: str) -> Clause | None:
        return next((c for c in self.clauses if c.name == name and not c.device_types), None)


@dataclass(eq=False)
class Construct(Statement):
    """A directive and what it governs; a stand-alone directive has an empty body.

    `first` and `last` number the source statements that it spans: the directive, and the end
    directive or else the last statement of the body. The body of a loop or combined directive
    is one loop. Those of `data` and `host_data` in host code are skeletons.
    """

    directive: Directive
    body: list[Statement]
    first: int
    last: int
    end_location: Location
    returns: list[int] = field(default_factory=list)  # the statements that end a `data` early


@dataclass(eq=False)
class HostCode(Statement):
    """Source statements `first` to `last`, which are gfortran's business."""

    first: int
    last: int
