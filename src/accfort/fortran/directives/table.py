"""The directives and clauses of OpenACC 3.4. The parser, its checks and the docs read this."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto

from accfort.fortran.semantics.symbols import Category


class Governs(Enum):
    """What a directive applies to."""

    BLOCK = auto()  # the statements up to its end directive
    LOOP = auto()
    ASSIGNMENT = auto()
    NOTHING = auto()  # it is an executable statement of its own
    SCOPE = auto()  # it belongs to the specification part


class Form(Enum):
    """What a clause has in parentheses. The value is how the docs and messages show it."""

    NONE = ""
    VARIABLES = "variable, ..."
    REDUCTION = "operator: variable, ..."
    CONDITION = "condition"
    INTEGER = "integer"
    COUNTS = "count, ..."
    CONSTANT = "constant"
    SIZES = "size or *, ..."
    LAUNCH = "size, dim3 or *, ..."
    QUEUES = "[devnum: device:] [queues:] queue, ..."
    KEYWORDS = "[keyword:] value, ..."
    DEFAULT = "none or present"
    DEVICE_TYPES = "name or *, ..."
    NAME = "name"
    NAME_OR_STRING = "name or string"


@dataclass(frozen=True)
class DirectiveRule:
    name: str
    section: str  # of the standard
    governs: Governs
    is_compute: bool = False
    in_device_code: bool = False
    needs_one_of: tuple[str, ...] = ()
    exclusive: tuple[tuple[str, ...], ...] = ()  # sets of clauses that rule each other out


@dataclass(frozen=True)
class ClauseRule:
    name: str
    form: Form
    directives: tuple[str, ...]  # a combined directive takes the clauses of both its parts
    optional: bool = False  # the parentheses may be left out
    repeats: bool = False
    most: int | None = None  # how many arguments it can have
    modifiers: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()  # the first is meant where none is written
    aliases: tuple[str, ...] = ()
    per_device_type: bool = False  # it may follow `device_type`
    is_argument: bool = False  # it is written straight after the directive's name
    starts_group: bool = False  # the clauses after it hold only for its device types


LEVELS = ("gang", "worker", "vector", "seq")
GANG_DIMENSIONS = 3
ATOMIC_KINDS = ("read", "write", "update", "capture")
DEFAULTS = ("none", "present")
# A module outlives every region, so nothing is copied out of it or presumed present (2.13).
MODULE_DECLARE_CLAUSES = ("create", "copyin", "deviceptr", "device_resident", "link")

_LOOP_EXCLUSIVE = (
    ("seq", "independent", "auto"),
    ("seq", "gang"),
    ("seq", "worker"),
    ("seq", "vector"),
)
_COMPUTE = ("parallel", "serial", "kernels")
_REGIONS = (*_COMPUTE, "data")
_SETTINGS = ("init", "shutdown", "set")
_MOVES = ("enter data", "exit data", "update")

DIRECTIVES = {
    rule.name: rule
    for rule in (
        DirectiveRule("parallel", "2.5.1", Governs.BLOCK, is_compute=True),
        DirectiveRule("serial", "2.5.2", Governs.BLOCK, is_compute=True),
        DirectiveRule("kernels", "2.5.3", Governs.BLOCK, is_compute=True),
        DirectiveRule("data", "2.6.5", Governs.BLOCK),
        DirectiveRule(
            "enter data", "2.6.6", Governs.NOTHING, needs_one_of=("copyin", "create", "attach")
        ),
        DirectiveRule(
            "exit data", "2.6.6", Governs.NOTHING, needs_one_of=("copyout", "delete", "detach")
        ),
        DirectiveRule("host_data", "2.8", Governs.BLOCK, needs_one_of=("use_device",)),
        DirectiveRule("loop", "2.9", Governs.LOOP, in_device_code=True, exclusive=_LOOP_EXCLUSIVE),
        DirectiveRule("cache", "2.10", Governs.NOTHING, in_device_code=True),
        *(
            DirectiveRule(f"{c} loop", "2.11", Governs.LOOP, True, exclusive=_LOOP_EXCLUSIVE)
            for c in _COMPUTE
        ),
        DirectiveRule(
            "atomic", "2.12", Governs.ASSIGNMENT, in_device_code=True, exclusive=(ATOMIC_KINDS,)
        ),
        DirectiveRule(
            "declare",
            "2.13",
            Governs.SCOPE,
            needs_one_of=(*MODULE_DECLARE_CLAUSES, "copy", "copyout", "present"),
        ),
        DirectiveRule("init", "2.14.1", Governs.NOTHING),
        DirectiveRule("shutdown", "2.14.2", Governs.NOTHING),
        DirectiveRule(
            "set",
            "2.14.3",
            Governs.NOTHING,
            needs_one_of=("default_async", "device_num", "device_type"),
        ),
        DirectiveRule("update", "2.14.4", Governs.NOTHING, needs_one_of=("self", "device")),
        DirectiveRule("routine", "2.15.1", Governs.SCOPE, exclusive=(LEVELS,)),
        DirectiveRule("wait", "2.16.3", Governs.NOTHING),
    )
}


def _variables(
    name: str, *directives: str, modifiers: tuple[str, ...] = (), aliases: tuple[str, ...] = ()
) -> ClauseRule:
    return ClauseRule(
        name, Form.VARIABLES, directives, repeats=True, modifiers=modifiers, aliases=aliases
    )


def _mapping(name: str, *directives: str, modifiers: tuple[str, ...]) -> ClauseRule:
    """A clause that had a `present_or_` form before OpenACC 2.5 made that its meaning."""
    aliases = (f"p{name}", f"present_or_{name}")
    return _variables(
        name, *_REGIONS, "declare", *directives, modifiers=(*modifiers, "capture"), aliases=aliases
    )


def _level(name: str, directive: str, *keywords: str) -> ClauseRule:
    return ClauseRule(
        name, Form.KEYWORDS, (directive,), optional=True, keywords=keywords, per_device_type=True
    )


CLAUSES = (
    # Data
    _mapping("copy", modifiers=("always", "alwaysin", "alwaysout")),
    _mapping("copyin", "enter data", modifiers=("always", "alwaysin", "readonly")),
    _mapping("copyout", "exit data", modifiers=("always", "alwaysout", "zero")),
    _mapping("create", "enter data", modifiers=("zero",)),
    _variables("no_create", *_REGIONS),
    _variables("present", *_REGIONS, "declare"),
    _variables("deviceptr", *_REGIONS, "declare"),
    _variables("attach", *_REGIONS, "enter data"),
    _variables("detach", "exit data"),
    _variables("delete", "exit data"),
    _variables("device_resident", "declare"),
    _variables("link", "declare"),
    _variables("use_device", "host_data"),
    _variables("self", "update", aliases=("host",)),
    _variables("device", "update"),
    ClauseRule("finalize", Form.NONE, ("exit data",)),
    ClauseRule("if_present", Form.NONE, ("update", "host_data")),
    ClauseRule("default", Form.DEFAULT, _REGIONS),
    # Privatization
    _variables("private", "parallel", "serial", "loop"),
    _variables("firstprivate", "parallel", "serial"),
    ClauseRule("reduction", Form.REDUCTION, ("parallel", "serial", "loop"), repeats=True),
    # Where and when
    ClauseRule(
        "if", Form.CONDITION, (*_REGIONS, *_MOVES, *_SETTINGS, "host_data", "wait", "atomic")
    ),
    ClauseRule("self", Form.CONDITION, _COMPUTE, optional=True),
    ClauseRule(
        "async", Form.INTEGER, (*_REGIONS, *_MOVES, "wait"), optional=True, per_device_type=True
    ),
    ClauseRule(
        "wait", Form.QUEUES, (*_REGIONS, *_MOVES), optional=True, repeats=True, per_device_type=True
    ),
    ClauseRule(
        "device_type",
        Form.DEVICE_TYPES,
        (*_REGIONS, "loop", "update", "routine"),
        repeats=True,
        aliases=("dtype",),
        per_device_type=True,
        starts_group=True,
    ),
    ClauseRule("device_type", Form.DEVICE_TYPES, ("init", "shutdown"), aliases=("dtype",)),
    ClauseRule("device_type", Form.DEVICE_TYPES, ("set",), most=1, aliases=("dtype",)),
    ClauseRule("device_num", Form.INTEGER, _SETTINGS),
    ClauseRule("default_async", Form.INTEGER, ("set",)),
    # Parallelism
    ClauseRule("num_gangs", Form.COUNTS, ("parallel",), most=3, per_device_type=True),
    ClauseRule("num_gangs", Form.COUNTS, ("kernels",), most=1, per_device_type=True),
    ClauseRule("num_workers", Form.COUNTS, ("parallel", "kernels"), most=1, per_device_type=True),
    ClauseRule("vector_length", Form.COUNTS, ("parallel", "kernels"), most=1, per_device_type=True),
    _level("gang", "loop", "num", "dim", "static"),
    _level("worker", "loop", "num"),
    _level("vector", "loop", "length"),
    ClauseRule("seq", Form.NONE, ("loop", "routine"), per_device_type=True),
    ClauseRule("independent", Form.NONE, ("loop",), per_device_type=True),
    ClauseRule("auto", Form.NONE, ("loop",), per_device_type=True),
    ClauseRule("collapse", Form.CONSTANT, ("loop",), modifiers=("force",), per_device_type=True),
    ClauseRule("tile", Form.SIZES, ("loop",), per_device_type=True),
    # Routines
    _level("gang", "routine", "dim"),
    ClauseRule("worker", Form.NONE, ("routine",), per_device_type=True),
    ClauseRule("vector", Form.NONE, ("routine",), per_device_type=True),
    ClauseRule("bind", Form.NAME_OR_STRING, ("routine",), per_device_type=True),
    ClauseRule("nohost", Form.NONE, ("routine",)),
    *(ClauseRule(kind, Form.NONE, ("atomic",)) for kind in ATOMIC_KINDS),
    # The directives' own arguments
    ClauseRule("wait", Form.QUEUES, ("wait",), optional=True, is_argument=True),
    ClauseRule("routine", Form.NAME, ("routine",), optional=True, is_argument=True),
    ClauseRule("cache", Form.VARIABLES, ("cache",), modifiers=("readonly",), is_argument=True),
)

_NUMERIC = (Category.INTEGER, Category.REAL, Category.COMPLEX)
REDUCTION_OPERATORS: dict[str, tuple[Category, ...]] = {
    **dict.fromkeys(("+", "*"), _NUMERIC),
    **dict.fromkeys(("max", "min"), (Category.INTEGER, Category.REAL)),
    **dict.fromkeys(("iand", "ior", "ieor"), (Category.INTEGER,)),
    **dict.fromkeys((".and.", ".or.", ".eqv.", ".neqv."), (Category.LOGICAL,)),
}
# Partial differences are added up, as in OpenMP.
REDUCTION_ALIASES = {"-": "+"}


def clauses_of(directive: str) -> dict[str, ClauseRule]:
    """The clauses that a directive takes, under each of their spellings."""
    parts = directive.split() if directive.endswith(" loop") else [directive]
    return {
        spelling: rule
        for rule in CLAUSES
        if any(part in rule.directives for part in parts)
        for spelling in (rule.name, *rule.aliases)
    }
