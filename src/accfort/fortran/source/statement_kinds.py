"""Tells what kind of statement a text is. Fortran reserves no words, and needs no blanks."""

from __future__ import annotations

import re
from enum import Enum, auto
from functools import cache

from accfort.diagnostics import CompileError
from accfort.fortran.source.patterns import NAME, Parts, Pattern, outline
from accfort.fortran.source.text import Text

TYPE_SPEC = (
    r"(?:(?:integer|real|complex|logical|character|byte|double precision|double complex)"
    r"(?: \* \d++| \* {}| {})?|(?:type|class) {})"
)
_DO = r"do (?P<label>[0-9]++)? ,? "
_ATTRIBUTES = (
    "allocatable|asynchronous|automatic|bind {}|codimension|contiguous|dimension|external"
    "|intent {}|intrinsic|optional|pointer|private|protected|public|save|static|target|value"
    "|volatile|attributes {}|ignore_tkr"
)
_HOST_KEYWORDS = (
    "allocate|assign|backspace|change team|close|critical|deallocate|end critical|end file"
    "|end team|event post|event wait|fail image|flush|form team|go to|inquire|lock|open|pause"
    "|read|rewind|sync all|sync images|sync memory|sync team|unlock|wait"
)


class Kind(Enum):
    DIRECTIVE = auto()
    UNKNOWN = auto()
    # Actions
    ASSIGNMENT = auto()
    CALL = auto()
    CONTINUE = auto()
    CYCLE = auto()
    EXIT = auto()
    GOTO = auto()
    COMPUTED_GOTO = auto()
    ARITHMETIC_IF = auto()
    RETURN = auto()
    STOP = auto()
    PRINT = auto()
    WRITE = auto()
    NULLIFY = auto()
    HOST_ACTION = auto()  # one that device code cannot have
    IF_STATEMENT = auto()
    WHERE_STATEMENT = auto()
    FORALL_STATEMENT = auto()
    # Constructs
    IF = auto()
    ELSE_IF = auto()
    ELSE = auto()
    END_IF = auto()
    DO = auto()
    DO_WHILE = auto()
    DO_CONCURRENT = auto()
    END_DO = auto()
    SELECT_CASE = auto()
    CASE = auto()
    SELECT_TYPE = auto()
    TYPE_GUARD = auto()
    SELECT_RANK = auto()
    RANK_GUARD = auto()
    END_SELECT = auto()
    WHERE = auto()
    ELSE_WHERE = auto()
    END_WHERE = auto()
    FORALL = auto()
    END_FORALL = auto()
    ASSOCIATE = auto()
    END_ASSOCIATE = auto()
    BLOCK = auto()
    END_BLOCK = auto()
    # Specifications
    USE = auto()
    IMPORT = auto()
    IMPLICIT = auto()
    DECLARATION = auto()
    PROCEDURE = auto()
    GENERIC = auto()
    ATTRIBUTE = auto()
    CRAY_POINTER = auto()
    PARAMETER = auto()
    COMMON = auto()
    EQUIVALENCE = auto()
    DATA = auto()
    NAMELIST = auto()
    FORMAT = auto()
    ENTRY = auto()
    ENUM = auto()
    ENUMERATOR = auto()
    END_ENUM = auto()
    TYPE = auto()
    END_TYPE = auto()
    INTERFACE = auto()
    END_INTERFACE = auto()
    CONTAINS = auto()
    END = auto()


LOOPS = frozenset({Kind.DO, Kind.DO_WHILE, Kind.DO_CONCURRENT})
# The statements that open a construct, and what ends each.
ENDS = {
    **dict.fromkeys(LOOPS, Kind.END_DO),
    **dict.fromkeys((Kind.SELECT_CASE, Kind.SELECT_TYPE, Kind.SELECT_RANK), Kind.END_SELECT),
    Kind.IF: Kind.END_IF,
    Kind.WHERE: Kind.END_WHERE,
    Kind.FORALL: Kind.END_FORALL,
    Kind.ASSOCIATE: Kind.END_ASSOCIATE,
    Kind.BLOCK: Kind.END_BLOCK,
}
# The statements that start another branch, and of which construct.
DIVIDERS = {
    Kind.ELSE_IF: Kind.IF,
    Kind.ELSE: Kind.IF,
    Kind.ELSE_WHERE: Kind.WHERE,
    Kind.CASE: Kind.SELECT_CASE,
    Kind.TYPE_GUARD: Kind.SELECT_TYPE,
    Kind.RANK_GUARD: Kind.SELECT_RANK,
}

# The first that matches decides. Assignment leads, since its target may be spelled like a
# keyword; a comma at the top level is all that tells `do10i=1,5` from it.
PATTERNS = {
    kind: Pattern(notation)
    for kind, notation in {
        Kind.ASSIGNMENT: r"(?P<target><>(?: (?:{}|\[#*\]|% <>))*+) =(?P<arrow>>)?(?P<value>[^,]*)",
        Kind.CALL: "call @call",
        Kind.IF: "if {condition} then",
        Kind.ARITHMETIC_IF: r"if {value} (?P<labels>[0-9]+ , [0-9]+ , [0-9]+)",
        Kind.IF_STATEMENT: "if {condition} @action",
        Kind.ELSE_IF: "else if {condition} then <>?",
        Kind.ELSE_WHERE: "else where {condition}? <>?",
        Kind.ELSE: "else <>?",
        Kind.END_IF: "end if <>?",
        Kind.DO: _DO + "(?P<control><> =.*)",
        Kind.DO_CONCURRENT: _DO + "concurrent {header} @locality",
        Kind.DO_WHILE: _DO + "(?:while {condition})?",
        Kind.END_DO: "end do <>?",
        Kind.CONTINUE: "continue",
        Kind.CYCLE: "cycle <name>?",
        Kind.EXIT: "exit <name>?",
        Kind.GOTO: r"go to (?P<labels>[0-9]+)",
        Kind.COMPUTED_GOTO: "go to {labels} ,? @selector",
        Kind.RETURN: "return @alternative",
        Kind.STOP: "(?P<error>error )?stop (?P<code>[^,]*)(?:, quiet =.*)?",
        Kind.PRINT: "print (?P<format>[^,]*),? @items",
        Kind.WRITE: "write {control} ,? @items",
        Kind.NULLIFY: "nullify {pointers}",
        Kind.SELECT_CASE: "select case {selector}",
        Kind.CASE: "case (?:{ranges}|default) <>?",
        Kind.SELECT_TYPE: "select type {selector}",
        Kind.TYPE_GUARD: "(?:(?P<keyword>type|class) is {type}|class default) <>?",
        Kind.SELECT_RANK: "select rank {selector}",
        Kind.RANK_GUARD: "rank (?:{rank}|default) <>?",
        Kind.END_SELECT: "end select <>?",
        Kind.WHERE: "where {condition}",
        Kind.WHERE_STATEMENT: "where {condition} @action",
        Kind.END_WHERE: "end where <>?",
        Kind.FORALL: "forall {header}",
        Kind.FORALL_STATEMENT: "forall {header} @action",
        Kind.END_FORALL: "end forall <>?",
        Kind.ASSOCIATE: "associate {names}",
        Kind.END_ASSOCIATE: "end associate <>?",
        Kind.BLOCK: "block",
        Kind.END_BLOCK: "end block (?:data )?<>?",
        Kind.END_TYPE: "end type <>?",
        Kind.END_ENUM: "end enum",
        Kind.END_INTERFACE: "end interface.*",
        Kind.END: "end(?: (?:program|subroutine|function|module|submodule|procedure) <>?)?",
        Kind.CONTAINS: "contains",
        Kind.USE: "use(?: , <nature>)?(?: ::)? <module>(?: ,(?P<only> only :)? @items)?",
        Kind.IMPORT: "import(?: , <mode> :?| ::)? @names",
        Kind.IMPLICIT: "implicit @rules",
        Kind.DECLARATION: f"(?P<type>{TYPE_SPEC})(?: ,(?P<attributes>[^:]*)::| ::| ,)? @entities",
        Kind.TYPE: "type(?: ,(?P<attributes>[^:]*)::| ::)? <name> {parameters}?",
        Kind.PROCEDURE: (
            "(?:module )?procedure {interface}?(?: ,(?P<attributes>[^:]*)::| ::)? @entities"
        ),
        Kind.GENERIC: "generic(?: , <access>)? :: (?P<name><> {}?) => @specifics",
        Kind.INTERFACE: "(?P<abstract>abstract )?interface (?P<name><> {}?)?",
        Kind.CRAY_POINTER: "pointer (?P<pairs>{}.*)",
        Kind.ATTRIBUTE: f"(?P<attribute>{_ATTRIBUTES})(?: ::)? @entities",
        Kind.PARAMETER: "parameter {definitions}",
        Kind.COMMON: "common @blocks",
        Kind.EQUIVALENCE: "equivalence @sets",
        Kind.DATA: "data @sets",
        Kind.NAMELIST: "namelist.*",
        Kind.FORMAT: r"format (?P<format>\(.*)",
        Kind.ENTRY: "entry <name> {dummies}?.*",
        Kind.ENUMERATOR: "enumerator(?: ::)? @entities",
        Kind.ENUM: "enum , bind {}",
        Kind.HOST_ACTION: f"(?P<keyword>{_HOST_KEYWORDS}) {{control}}?.*",
    }.items()
}

_PLAIN_ASSIGNMENT = re.compile(rf"""(?!do)(?>{NAME})\s*+(?:\([^()'"]*+\)\s*+)?=""", re.I)
_CONSTRUCT_NAME = re.compile(rf"((?>{NAME}))\s*+:(?!:)", re.I)


@cache
def _any_statement() -> re.Pattern[str]:
    unnamed = {k: re.sub(r"\(\?P<\w+>", "(?:", p.expression) for k, p in PATTERNS.items()}
    return re.compile("|".join(f"(?P<{k.name}>{e})" for k, e in unnamed.items()), re.S)


def classify(text: Text) -> Kind:
    string = text.string
    if _PLAIN_ASSIGNMENT.match(string):
        return Kind.ASSIGNMENT
    if name := _CONSTRUCT_NAME.match(string):
        string = string[name.end() :].lstrip()
    match = _any_statement().fullmatch(outline(string))
    return Kind[match.lastgroup] if match and match.lastgroup else Kind.UNKNOWN


def construct_name(text: Text) -> str | None:
    name = _CONSTRUCT_NAME.match(text.string)
    return name[1].lower() if name else None


def parts_of(kind: Kind, text: Text) -> Parts:
    """The pieces of a statement of a known kind."""
    name = _CONSTRUCT_NAME.match(text.string)
    parts = PATTERNS[kind].match(text.part(name.end()) if name else text)
    if parts is None:
        raise syntax_error(text)
    return parts


def terminal_label(kind: Kind, text: Text) -> int | None:
    """The label at which a `do` statement's loop ends."""
    label = parts_of(kind, text).word("label")
    return label_number(label) if label else None


def label_number(digits: str) -> int:
    """No statement has a label of over five digits, so a longer one need not be exact."""
    return int(digits.lstrip("0")[:6] or "0")


def action_of(kind: Kind, text: Text) -> tuple[Kind, Text]:
    """The statement itself, or the one that a one-line `if` guards."""
    if kind is not Kind.IF_STATEMENT:
        return kind, text
    action = parts_of(kind, text)["action"]
    return classify(action), action


def syntax_error(text: Text, what: str = "statement") -> CompileError:
    return CompileError(
        text.location, f"cannot read this {what}; check its spelling, commas and parentheses"
    )
