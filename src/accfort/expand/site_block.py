"""The `block` that gathers a directive's host operands and calls its site function."""

from __future__ import annotations

import os
import re

from accfort.abi import host_operands, symbols
from accfort.abi.host_operands import Kind, Word
from accfort.ir import types
from accfort.ir.core import Value
from accfort.ir.dialects import acc, fir
from accfort.ir.types import I1, Holder

_NAME = re.compile(r"(?<![%\w$])[a-z][\w$]*")  # of no component
_CALLED = re.compile(r"\b(\w+)\(\0")
_PRESENCE = re.compile(r"present\(([\w$]+)\)")
_ANY_RANK_LOC = "loc_of_any_rank"
_NOT_NULL = 8  # the address of an empty array, which is never used
_WORD = "integer(8)"


class SiteBlock:
    """A pure procedure may call only what is declared pure, and `loc` is not."""

    def __init__(self, site: acc.Site, file: str, *, is_pure: bool) -> None:
        self.site = site
        self.file = file
        self.pure = "pure " * is_pure
        self.places, self.count = host_operands.positions(site.host_operands)
        self.array = f"accfort_operands{site.function.rpartition('_')[2]}"
        self.interfaces: list[str] = []
        self.needs_address_function = False

    def slot(self, position: int) -> str:
        return f"{self.array}({position + 1})"

    def statements(self) -> list[str]:
        return [*self.opening(), self.call(), "end block"]

    def call(self) -> str:
        return f"call {self.site.function}({self.array})"

    def opening(self) -> list[str]:
        condition = self.site.condition
        gathering = self.gather(
            [operand for operand in self.site.host_operands if operand is not condition]
        )
        if condition is not None:
            is_true = f"{self.slot(self.places[condition][Word(Kind.VALUE)])} /= 0"
            gathering = [*self.gather([condition]), *_if(is_true, gathering)]
        return [
            "block",
            "interface",
            f"{self.pure}subroutine {self.site.function}(operands) bind(c)",
            "use, intrinsic :: iso_c_binding, only: c_int64_t",
            "integer(c_int64_t), intent(inout) :: operands(*)",
            "end subroutine",
            *self.interfaces,
            *(self.address_interface() if self.needs_address_function else []),
            "end interface",
            f"{_WORD} :: {self.array}({max(self.count + len(self.site.rebinds), 1)})",
            f"{self.array} = 0",
            *gathering,
        ]

    def address_interface(self) -> list[str]:
        return [
            f"pure {_WORD} function {symbols.address_name(self.file)}(x)",
            "!GCC$ ATTRIBUTES NO_ARG_CHECK :: x",
            "integer, target, intent(in) :: x(*)",
            "end function",
        ]

    def gather(self, values: list[Value]) -> list[str]:
        """The user may have given an intrinsic's name to something else, even to one of these."""
        lines: list[str] = []
        described: list[tuple[str, list[str]]] = []
        for value in values:
            if isinstance(value, fir.HostValue) and (asked := _PRESENCE.fullmatch(value.text)):
                slot = self.slot(self.places[value][Word(Kind.VALUE)])
                described.append((asked[1], [f"if (present(\0{asked[1]})) {slot} = 1"]))
                continue
            if isinstance(value, fir.HostValue):
                slot = self.slot(self.places[value][Word(Kind.VALUE)])
                lines.append(
                    f"if ({value.text}) {slot} = 1"
                    if value.type == I1
                    else f"{slot} = {value.text}"
                )
                continue
            assert isinstance(value, fir.HostVariable)
            described.append((value.name, self.describe(value)))
        # -Wsurprising warns of a renamed intrinsic, so only a variable that needs one gets one.
        called = {name for _, code in described for name in _CALLED.findall("".join(code))}
        groups: dict[frozenset[str], list[str]] = {}
        for designator, code in described:
            groups.setdefault(_names(designator) & called, []).extend(code)
        return lines + [line for taken, code in groups.items() for line in _block(code, taken)]

    def describe(self, variable: fir.HostVariable) -> list[str]:
        """A NUL after its parenthesis marks each intrinsic that is called."""
        name, places = variable.name, self.places[variable]
        if variable.real_descriptor:
            position = places[Word(Kind.DESCRIPTOR)]
            box = types.box_of(variable.type)
            assert box is not None
            lines = [f"{self.slot(position)} = {self.locator(variable, box, position)}({name})"]
        else:
            lines = self.shape(variable, places)
            if variable.guard:
                lines = _if(f"{variable.guard}(\0{name})", lines)
        return _if(f"present(\0{name})", lines) if variable.optional else lines

    def address(self, designator: str) -> str:
        if self.pure or "loc" in _names(designator):
            self.needs_address_function = True
            return f"{symbols.address_name(self.file)}({designator})"
        return f"loc(\0{designator})"

    def shape(self, variable: fir.HostVariable, places: dict[Word, int]) -> list[str]:
        name = variable.name
        slots = {word: self.slot(position) for word, position in places.items()}
        if variable.any_rank:
            place = f"{os.path.basename(variable.location.file)}:{variable.location.line}"
            text = f"{place}: '{name}' has an assumed rank, so a clause needs it to be contiguous"
            quoted = text.replace('"', '""')
            return [
                f'if (.not. is_contiguous(\0{name})) error stop "{quoted}"',
                f"{slots[Word(Kind.LOWER)]} = 1",
                f"{slots[Word(Kind.UPPER)]} = sizeof(\0{name})",
                f"{slots[Word(Kind.ADDRESS)]} = {_ANY_RANK_LOC}(\0{name})",
            ]
        inquiries = {Kind.LOWER: "lbound", Kind.UPPER: "ubound"}
        lines = [
            f"{slot} = {inquiries[word.kind]}(\0{name}, {word.dimension + 1}, 8)"
            for word, slot in slots.items()
            if word.kind in inquiries
        ]
        address, box = slots[Word(Kind.ADDRESS)], types.box_of(variable.type)
        rank, bits = types.rank_of(variable.type), slots.get(Word(Kind.ELEMENT_BITS))
        # gfortran 12 crashes on the storage size of a whole polymorphic allocatable array.
        by_element = box is not None and box.polymorphic and rank and not variable.assumed_size
        if bits and not by_element:
            lines.append(f"{bits} = storage_size(\0{name}, 8)")
        if (
            box is None
            or not rank
            or variable.assumed_size
            or (box.contiguous and not box.polymorphic)
        ):
            return [*lines, f"{address} = {self.address(name)}"]
        # The address of a whole array that is not contiguous would be that of a packed copy.
        lowers = [slots[Word(Kind.LOWER, dimension)] for dimension in range(rank)]
        uppers = [slots[Word(Kind.UPPER, dimension)] for dimension in range(rank)]
        filled = [f"{address} = {self.address(name + _subscripts(lowers))}"]
        if by_element:
            filled.append(f"{bits} = storage_size(\0{name}{_subscripts(lowers)}, 8)")
        for dimension, (lower, upper) in enumerate(zip(lowers, uppers, strict=True)):
            if slot := slots.get(Word(Kind.NEIGHBOUR, dimension)):
                second = _subscripts(
                    [*lowers[:dimension], f"{lower} + 1", *lowers[dimension + 1 :]]
                )
                filled.append(f"if ({upper} > {lower}) {slot} = {self.address(name + second)}")
        has_elements = " .and. ".join(f"{u} >= {v}" for u, v in zip(uppers, lowers, strict=True))
        return [*lines, f"{address} = {_NOT_NULL}", *_if(has_elements, filled)]

    def locator(self, variable: fir.HostVariable, box: types.Box, position: int) -> str:
        name = symbols.locator_name(self.site.function, position)
        self.interfaces += [
            f"{self.pure}{_WORD} function {name}(x)",
            "import",
            declaration(variable, box, "x", "intent(in)"),
            "end function",
        ]
        return name


def _names(designator: str) -> frozenset[str]:
    return frozenset(_NAME.findall(designator.lower()))


def _block(lines: list[str], taken: frozenset[str]) -> list[str]:
    """A block in which each marked call means the intrinsic, and each name in `taken` is free."""
    called = set(_CALLED.findall("".join(lines)))
    taken = taken | {_ANY_RANK_LOC}
    renamed = sorted(called & taken)
    declarations = [f"use accfort_intrinsics, only: accfort_{name} => {name}" for name in renamed]
    if plain := sorted(called - taken):
        declarations.append(f"intrinsic :: {', '.join(plain)}")

    def spelled(call: re.Match[str]) -> str:
        return f"accfort_{call[1]}(" if call[1] in taken else f"{call[1]}("

    body = [_CALLED.sub(spelled, line) for line in lines]
    return ["block", *declarations, *body, "end block"] if lines else []


def declaration(variable: fir.HostVariable, box: types.Box, name: str, *more: str) -> str:
    rank = types.rank_of(box)
    attributes = ["allocatable", "target"] if box.holder is Holder.HEAP else ["pointer"]
    attributes += ["contiguous"] * bool(box.holder is Holder.POINTER and box.contiguous and rank)
    shape = _subscripts([":"] * rank) if rank else ""
    return f"{', '.join([variable.type_name, *attributes, *more])} :: {name}{shape}"


def _subscripts(items: list[str]) -> str:
    return f"({', '.join(items)})"


def _if(condition: str, lines: list[str]) -> list[str]:
    return [f"if ({condition}) then", *lines, "end if"] if lines else []
