"""Splits an expression into tokens."""

from __future__ import annotations

import re
from typing import NamedTuple

from accfort.diagnostics import CompileError
from accfort.fortran.source.text import Text


class Token(NamedTuple):
    """`tag` is a literal's class, "name", "defined", "end", or else the symbol itself."""

    tag: str
    spelling: str  # in lower case, but for a string
    start: int
    end: int


LITERALS = frozenset({"integer", "real", "string", "boz", "logical"})

# The period of `1.eq.2` belongs to the operator, hence the look-ahead in `real`.
_TOKEN = re.compile(
    r"""\s*(?:
      (?P<boz>     [bozx](?:'[0-9a-f]+'|"[0-9a-f]+") | (?:'[0-9a-f]+'|"[0-9a-f]+")[bozx](?!\w) )
    | (?P<string>  (?:\w+_)? (?:'(?:[^']++|'')*+'|"(?:[^"]++|"")*+") )
    | (?P<name>    (?:__)? [a-z][\w$]* )
    | (?P<real>    (?: (?:\d+\.(?![a-z]+\.)\d*|\.\d+) (?:[edq][+-]?\d+)? | \d+[edq][+-]?\d+ )
                   (?:_\w+)? )
    | (?P<integer> \d+ (?:_\w+)? )
    | (?P<logical> \.(?:true|false)\. (?:_\w+)? )
    | (?P<defined> \.[a-z]+\. )
    | (?P<symbol>  \*\* | // | == | /= | <= | >= | \(/ | /\) | [-+*/()\[\],:%=<>] )
    | (?P<stray>   \S )
    )""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)

DOTTED_OPERATORS = {
    ".eq.": "==",
    ".ne.": "/=",
    ".lt.": "<",
    ".le.": "<=",
    ".gt.": ">",
    ".ge.": ">=",
    ".not.": ".not.",
    ".and.": ".and.",
    ".or.": ".or.",
    ".eqv.": ".eqv.",
    ".neqv.": ".neqv.",
    ".xor.": ".neqv.",
}


def tokenize(text: Text) -> list[Token]:
    """The tokens, and last one tagged "end"."""
    tokens = []
    for match in _TOKEN.finditer(text.string.rstrip()):
        tag = match.lastgroup or "stray"
        start, end = match.span(tag)
        spelling = match[tag] if tag == "string" else match[tag].lower()
        if tag == "symbol":
            tag = spelling
        elif tag == "defined":
            tag = DOTTED_OPERATORS.get(spelling, tag)
        elif tag == "stray":
            problem = (
                "this string has no closing quote"
                if spelling in "'\""
                else f"unexpected character {match[tag]!r} in an expression"
            )
            raise CompileError(text.part(start).location, problem)
        tokens.append(Token(tag, spelling, start, end))
    tokens.append(Token("end", "", len(text.string), len(text.string)))
    return tokens
