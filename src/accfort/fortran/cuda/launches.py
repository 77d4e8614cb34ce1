"""Reads a chevron launch as a directive, and checks the calls that host code makes of kernels.

The arguments stay the host's business. They are typed here only to see where their data lies.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator

from accfort.diagnostics import CompileError, Language
from accfort.fortran.cuda import data
from accfort.fortran.cuda.chevrons import Chevrons, find_chevrons
from accfort.fortran.names.analysis import analyze, analyze_target
from accfort.fortran.names.scopes import LexicalScope
from accfort.fortran.semantics import calls
from accfort.fortran.semantics.calls import Actual
from accfort.fortran.semantics.constants import integer_value
from accfort.fortran.semantics.expressions import ArrayRef, ComponentRef, Expr, Triplet, VariableRef
from accfort.fortran.semantics.operands import integer_scalar
from accfort.fortran.semantics.symbols import Attribute, Generic, Procedure, ShapeKind, Variable
from accfort.fortran.source.patterns import Pattern, is_name, split, word
from accfort.fortran.source.statement_kinds import Kind, action_of, parts_of, syntax_error
from accfort.fortran.source.text import Text
from accfort.fortran.statements.clauses import named_variable
from accfort.fortran.statements.tree import Argument, Clause, DataObject, Directive

LAUNCH = "launch"
_PLAIN_CALL = Pattern("<name> {}?")
_ARGUMENTS = Pattern("{arguments}?")
_KEYWORD = Pattern("<keyword> =(?!=) @value")
_STRIDED = (ShapeKind.ASSUMED_SHAPE, ShapeKind.DEFERRED)
_REACHABLE = ("device", "constant", "managed")

_Given = list[tuple[str | None, Text, Expr | None]]


def as_directive(
    kind: Kind, statement: Text, scope: LexicalScope, rebound: Collection[Expr]
) -> Directive | None:
    """`rebound` is what enclosing `host_data` constructs have at device addresses."""
    action, text = action_of(kind, statement)
    if action is not Kind.CALL:
        return None
    call = parts_of(action, text)["call"]
    if (chevrons := find_chevrons(call)) is None:
        _check_plain_call(call, scope)
        return None
    place = chevrons.before.location.in_language(Language.CUDA_FORTRAN)
    clauses = [
        Clause(role, item.location, arguments=(Argument(_setting(role, item, scope)),))
        for role, item in chevrons.items.items()
    ]
    doubtful = tuple(_check_launch(chevrons, scope, rebound))
    clauses.append(Clause("contiguous", place, objects=doubtful))
    return Directive(LAUNCH, place, clauses, scope)


def check_size(value: Expr, what: str) -> Expr:
    derived = value.type.derived
    if derived is None or derived.name != "dim3" or value.rank:
        integer_scalar(value, f"{what}, unless it is a dim3,")
    return value


def _setting(role: str, text: Text, scope: LexicalScope) -> Expr | None:
    if text.string == "*" and role == "grid":
        return None
    value = analyze(text, scope)
    _check_readable(value, f"the {role} of a launch")
    if role in ("grid", "block"):
        return check_size(value, f"the {role} of a launch")
    return integer_scalar(value, f"the {role} of a launch")


def residence(designator: Expr) -> str | None:
    """The CUDA attribute that says where a designator's data is."""
    while isinstance(base := getattr(designator, "base", None), Expr):
        if isinstance(designator, ComponentRef) and designator.component.cuda:
            return designator.component.cuda
        designator = base
    if not isinstance(designator, VariableRef):
        return None
    variable = designator.variable
    return variable.cuda or (residence(variable.selector) if variable.selector else None)


def _check_readable(value: Expr, what: str) -> None:
    if residence(value) in ("device", "constant"):
        raise CompileError(
            value.location,
            f"'{value.text}' is on the device, but the host evaluates {what}; "
            "assign it to a host variable first",
        )


def _specifics(name: str, scope: LexicalScope) -> list[Procedure]:
    symbol = scope.lookup(name)
    if isinstance(symbol, Generic):
        return symbol.specifics
    return [symbol] if isinstance(symbol, Procedure) else []


def _check_plain_call(call: Text, scope: LexicalScope) -> None:
    parts = _PLAIN_CALL.match(call)
    try:
        found = {p.cuda for p in _specifics(parts.word("name"), scope)} if parts else set()
    except CompileError:  # a declaration that only gfortran need understand
        return
    if parts and found == {"global"}:
        name = parts["name"]
        raise CompileError(
            call.location,
            f"'{name}' is a kernel; launch it, as in call {name}<<<grid, block>>>(...)",
        )
    if parts and found == {"device"} and not scope.owner.is_device_code:
        raise CompileError(
            call.location,
            f"'{parts['name']}' exists only on the device; give it attributes(host, device)",
        )


def _check_launch(
    chevrons: Chevrons, scope: LexicalScope, rebound: Collection[Expr]
) -> Iterator[DataObject]:
    """Yields the arguments of which only the running program can tell if they are contiguous."""
    name, listed = chevrons.before, _ARGUMENTS.match(chevrons.after)
    if listed is None:
        raise syntax_error(chevrons.after, "list of arguments")
    if not is_name(name):
        raise CompileError(name.location, f"launch the kernel by its own name, not as '{name}'")
    given: _Given = []
    for item in split(listed["arguments"]):
        named = _KEYWORD.match(item)
        text = named["value"] if named else item
        given.append((named.word("keyword") if named else None, text, _typed(text, scope)))
    kernel = _kernel(name, given, scope)
    dummies = kernel.interface.dummies or ()
    by_name = {dummy.name: dummy for dummy in dummies}
    for position, (keyword, text, value) in enumerate(given):
        dummy = by_name.get(keyword) if keyword else next(iter(dummies[position:]), None)
        path = data.path_of(value) if value is not None else []
        is_managed = scope.dialect.managed and data.is_allocated(path)
        reached = [*rebound, *_parts(value if is_managed else None)]
        if isinstance(dummy, Variable) and _check_argument(kernel, dummy, text, value, reached):
            assert value is not None
            yield DataObject(text, (value,))


def _typed(text: Text, scope: LexicalScope) -> Expr | None:
    for attempt in (analyze, analyze_target):  # the second takes a whole assumed-size array
        try:
            return attempt(text, scope)
        except CompileError:
            continue
    return None


def _kernel(name: Text, given: _Given, scope: LexicalScope) -> Procedure:
    found = _specifics(word(name), scope)
    if all(p.interface.dummies is None for p in found):
        raise CompileError(
            name.location,
            f"'{name}' is launched, but no interface says that it is a kernel; "
            "'use' its module, or add an interface with attributes(global)",
        )
    if len(found) > 1:
        actuals = [Actual(keyword, value or analyze(text, scope)) for keyword, text, value in given]
        kernels = sorted(found, key=lambda specific: specific.cuda != "global")
        call = next(
            filter(None, (calls.call_generic(Generic("", [p]), actuals, name) for p in kernels)),
            None,
        )
        if call is None:
            raise calls.no_specific(name.string, actuals, name)
        found = [call.procedure]
    if found[0].cuda != "global":
        raise CompileError(
            name.location,
            f"'{name}' is not a kernel; give it attributes(global), or call it without chevrons",
        )
    return found[0]


def _check_argument(
    kernel: Procedure, dummy: Variable, text: Text, value: Expr | None, rebound: Collection[Expr]
) -> bool:
    """Whether it remains to be seen that the argument is contiguous."""
    role = f"the argument '{dummy.name}' of '{kernel.name}'"
    if dummy.has(Attribute.VALUE):
        if value is not None:
            _check_readable(value, role)
        return False
    if value is not None and calls.is_null(value):
        return False
    parts = _parts(value)
    if value is None or (residence(value) not in _REACHABLE and set(rebound).isdisjoint(parts)):
        raise CompileError(
            text.location,
            f"'{text}' is host data, but {role} is on the device; "
            + ("pass a device array" if dummy.rank else "give that the value attribute"),
        )
    subscripts = [s for part in parts if isinstance(part, ArrayRef) for s in part.subscripts]
    if any(isinstance(subscript, Expr) and subscript.rank for subscript in subscripts):
        raise CompileError(text.location, f"a kernel cannot take '{text}', with a vector subscript")
    # gfortran would gather the elements of any other array, on the host.
    is_strided = dummy.shape is not None and dummy.shape.kind in _STRIDED
    is_spread = isinstance(value, ComponentRef) and bool(value.base.rank)
    if is_spread and is_strided:
        raise CompileError(text.location, f"a kernel cannot take '{text}'; pass the whole array")
    if not value.rank or (is_strided and not dummy.has(Attribute.CONTIGUOUS)):
        return False
    if is_spread or any(
        isinstance(s, Triplet) and s.step and integer_value(s.step) not in (1, None)
        for s in subscripts
    ):
        raise CompileError(text.location, not_contiguous(text))
    whole = named_variable(value)
    return whole is None or (
        whole.shape is not None
        and whole.shape.kind in _STRIDED
        and not whole.has(Attribute.ALLOCATABLE, Attribute.CONTIGUOUS)
        and not whole.has(Attribute.OPTIONAL)
    )


def not_contiguous(text: Text) -> str:
    return f"'{text}' is not contiguous; give the kernel's argument an assumed shape"


def _parts(designator: object) -> list[Expr]:
    if not isinstance(designator, Expr):
        return []
    return [designator, *_parts(getattr(designator, "base", None))]
