"""The grammar of expressions, with gfortran's extension of a sign after an operator."""

from __future__ import annotations

from collections.abc import Callable, Container

from accfort.diagnostics import CompileError
from accfort.fortran.source.text import Text
from accfort.fortran.syntax import nodes
from accfort.fortran.syntax.expression_tokens import LITERALS, Token, tokenize
from accfort.fortran.syntax.nodes import Node

MAX_NESTING = 200
MAX_CHAIN = 5_000  # each link keeps its own text, so memory grows with the square of this

_SIGNS = ("+", "-")
_RELATIONS = ("==", "/=", "<", "<=", ">", ">=")
_OPENERS = ("(", "(/", "[")
_CLOSERS = (")", "/)", "]")


def parse_expression(text: Text) -> Node:
    parser = _Parser(text)
    node = parser.expression()
    parser.finish()
    return node


class _Parser:
    def __init__(self, text: Text) -> None:
        self.text = text
        self.tokens = tokenize(text)
        self.position = 0
        self.tag = self.tokens[0].tag
        self.depth = 0
        self._check_nesting()

    # expression: equivalence {defined-operator equivalence}
    def expression(self) -> Node:
        return self._chain(self.equivalence, ("defined",))

    # equivalence: disjunction {(.eqv. | .neqv.) disjunction}
    def equivalence(self) -> Node:
        return self._chain(self.disjunction, (".eqv.", ".neqv."))

    # disjunction: conjunction {.or. conjunction}
    def disjunction(self) -> Node:
        return self._chain(self.conjunction, (".or.",))

    # conjunction: negation {.and. negation}
    def conjunction(self) -> Node:
        return self._chain(self.negation, (".and.",))

    # negation: .not. negation | comparison
    def negation(self) -> Node:
        return self._prefix(self.negation) if self.tag == ".not." else self.comparison()

    # comparison: concatenation [relation concatenation]
    def comparison(self) -> Node:
        first = self.position
        left = self.concatenation()
        if self.tag not in _RELATIONS:
            return left
        operator = self._take().tag
        right = self.concatenation()
        return nodes.Infix(self._since(first), operator, left, right)

    # concatenation: sum {// sum}
    def concatenation(self) -> Node:
        return self._chain(self.sum, ("//",))

    # sum: term {(+ | -) term}
    def sum(self) -> Node:
        return self._chain(self.term, _SIGNS)

    # term: (+ | -) term | factor {(* | /) factor}
    def term(self) -> Node:
        if self.tag in _SIGNS:
            return self._prefix(self.term)
        return self._chain(self.factor, ("*", "/"))

    # factor: (+ | -) factor | operand [** factor]
    def factor(self) -> Node:
        if self.tag in _SIGNS:
            return self._prefix(self.factor)
        first = self.position
        base = self.operand()
        if not self._accept("**"):
            return base
        exponent = self._nested(self.factor)
        return nodes.Infix(self._since(first), "**", base, exponent)

    # operand: [defined-operator] primary
    def operand(self) -> Node:
        return self._prefix(self.primary) if self.tag == "defined" else self.primary()

    # primary: designator | literal | group | constructor
    def primary(self) -> Node:
        if self.tag in ("name", "string"):
            return self.designator()
        if self.tag in LITERALS:
            token = self._take()
            return nodes.Literal(self._since(self.position - 1), token)
        if self.tag == "(":
            return self.group()
        if self.tag in ("[", "(/"):
            return self.constructor()
        raise self._expected("an expression")

    # designator: (name | string) {( items ) | % name}
    def designator(self) -> Node:
        first = self.position
        token = self._take()
        node: Node
        if token.tag == "name":
            node = nodes.Name(self._since(first), token.spelling)
        else:
            node = nodes.Literal(self._since(first), token)
        for _ in range(MAX_NESTING):
            if self._accept("("):
                items = self.items()
                node = nodes.Application(self._since(first), node, items)
            elif self._accept("%"):
                name = self._expect("name", "a component's name").spelling
                node = nodes.Member(self._since(first), node, name)
            elif self.tag == "[":
                raise self._error("coarrays are not supported")
            else:
                return node
        raise self._error(f"this designator has more than {MAX_NESTING} parts")

    # items: [item {, item}] )
    def items(self) -> list[nodes.Item]:
        items = []
        if self.tag != ")":
            items.append(self.item())
            while self._accept(","):
                items.append(self.item())
        self._expect(")", "',' or ')'")
        return items

    # item: [name =] (* [label] | subscript)
    def item(self) -> nodes.Item:
        keyword = None
        if self._at_keyword():
            keyword = self._take().spelling
            self._take()
        first = self.position
        if self._accept("*"):
            self._accept("integer")
            return nodes.Item(keyword, nodes.Star(self._since(first)))
        if self.tag == "%":
            raise self._error("'%val', '%ref' and '%loc' are not supported; write an interface")
        return nodes.Item(keyword, self.subscript())

    # subscript: expression | [expression] : [expression] [: expression]
    def subscript(self) -> Node:
        first = self.position
        lower = None if self.tag == ":" else self.expression()
        if lower is not None and self.tag != ":":
            return lower
        self._take()
        upper = None if self.tag in (":", ",", ")") else self.expression()
        step = self.expression() if self._accept(":") else None
        return nodes.Range(self._since(first), lower, upper, step)

    # group: ( expression [, expression] )
    def group(self) -> Node:
        first = self.position
        self._take()
        inner = self.expression()
        imaginary = self.expression() if self._accept(",") else None
        self._expect(")", "')'")
        if imaginary is None:
            return nodes.Group(self._since(first), inner)
        return nodes.ComplexLiteral(self._since(first), inner, imaginary)

    # constructor: ([ | (/) [type-spec ::] [value {, value}] (] | /))
    def constructor(self) -> Node:
        first = self.position
        closer = "]" if self._take().tag == "[" else "/)"
        type_spec = self.type_spec()
        items = []
        if self.tag != closer or type_spec is None:
            items.append(self.value())
            while self._accept(","):
                items.append(self.value())
        self._expect(closer, f"',' or '{closer}'")
        return nodes.Constructor(self._since(first), type_spec, items)

    # type-spec: whatever stands before ::
    def type_spec(self) -> Text | None:
        first = self.position
        stop = self._find(first, (":", ","))
        if self.tag != "name" or [t.tag for t in self.tokens[stop : stop + 2]] != [":", ":"]:
            return None
        self.position = stop + 1
        self._take()
        return self.text.part(self.tokens[first].start, self.tokens[stop].start)

    # value: implied-do | expression
    def value(self) -> Node:
        if self.tag == "(" and self.tokens[self._find(self.position + 1, ("=",))].tag == "=":
            return self.implied_do()
        return self.expression()

    # implied-do: ( value {, value} , name = expression , expression [, expression] )
    def implied_do(self) -> Node:
        first = self.position
        self._take()
        items: list[Node] = []
        while not (items and self._at_keyword()):
            items.append(self.value())
            self._expect(",", "','")
        name = self._take().spelling
        index = nodes.Name(self._since(self.position - 1), name)
        self._take()
        start = self.expression()
        self._expect(",", "',' and the last value of the index")
        last = self.expression()
        step = self.expression() if self._accept(",") else None
        self._expect(")", "')'")
        return nodes.Loop(self._since(first), items, index, start, last, step)

    def finish(self) -> None:
        if self.tag != "end":
            raise self._expected("an operator or the end of the expression")

    # ---- Shared shapes of rules

    def _chain(self, rule: Callable[[], Node], operators: Container[str]) -> Node:
        first = self.position
        left = rule()
        links = 0
        while self.tag in operators:
            links += 1
            if links > MAX_CHAIN:
                raise self._error(f"more than {MAX_CHAIN} operators in a row; split the expression")
            operator = _operator(self._take())
            right = rule()
            left = nodes.Infix(self._since(first), operator, left, right)
        return left

    def _prefix(self, rule: Callable[[], Node]) -> Node:
        first = self.position
        operator = _operator(self._take())
        operand = self._nested(rule)
        return nodes.Prefix(self._since(first), operator, operand)

    def _nested(self, rule: Callable[[], Node]) -> Node:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise self._error(f"operators are nested more than {MAX_NESTING} deep")
        node = rule()
        self.depth -= 1
        return node

    # ---- Tokens

    def _check_nesting(self) -> None:
        depth = 0
        for token in self.tokens:
            depth += (token.tag in _OPENERS) - (token.tag in _CLOSERS)
            if depth > MAX_NESTING:
                raise CompileError(
                    self.text.part(token.start).location,
                    f"parentheses are nested more than {MAX_NESTING} deep; split the expression",
                )

    def _find(self, start: int, tags: Container[str]) -> int:
        """The position of the first such token outside brackets, or of the list's end."""
        depth = 0
        for position in range(start, len(self.tokens)):
            tag = self.tokens[position].tag
            depth += (tag in _OPENERS) - (tag in _CLOSERS)
            if depth < 0 or (depth == 0 and tag in tags):
                return position
        return len(self.tokens) - 1

    def _at_keyword(self) -> bool:
        return self.tag == "name" and self.tokens[self.position + 1].tag == "="

    def _take(self) -> Token:
        self.position += 1
        self.tag = self.tokens[self.position].tag
        return self.tokens[self.position - 1]

    def _accept(self, tag: str) -> bool:
        if self.tag != tag:
            return False
        self._take()
        return True

    def _expect(self, tag: str, description: str) -> Token:
        if self.tag != tag:
            raise self._expected(description)
        return self._take()

    def _since(self, first: int) -> Text:
        start, end = self.tokens[first].start, self.tokens[self.position - 1].end
        return Text(self.text.string[start:end], self.text.origins, self.text.offset + start)

    def _expected(self, description: str) -> CompileError:
        token = self.tokens[self.position]
        if token.tag == "end":
            return self._error(f"expected {description} here")
        found = self.text.string[token.start : token.end]
        return self._error(f"expected {description}, not '{found}'")

    def _error(self, problem: str) -> CompileError:
        return CompileError(self.text.part(self.tokens[self.position].start).location, problem)


def _operator(token: Token) -> str:
    return token.spelling if token.tag == "defined" else token.tag
