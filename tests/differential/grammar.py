"""What the generators of small programs share: types, expressions, and the files of a batch.

Every value is a whole number. An expression adds only a small amount to one value that changes, so
values grow with the number of statements run and no faster, and even real(4) holds them exactly.
"""

import re
from random import Random
from typing import NamedTuple

from .regions import main_program


class Type(NamedTuple):
    name: str
    kind: int

    def __str__(self):
        return f"{self.name}({self.kind})"

    @property
    def tag(self):
        return f"{self.name[0]}{self.kind}"

    def of(self, value):
        convert = "int" if self.name == "integer" else "real"
        return value.text if value.type == self else f"{convert}({value.text}, {self.kind})"


class Value(NamedTuple):
    text: str
    type: Type


INTEGER = Type("integer", 4)
TYPES = [INTEGER, Type("integer", 8), Type("real", 4), Type("real", 8)]
# x changes, and c is small. Capitals have the expression's type, and N is x as an integer.
EXPRESSIONS = [
    "{x}",
    "{x} + {c}",
    "{x} + {c}",
    "{c} - {x}",
    "({x} + {c}) - {c}",
    "max({X}, {X}) + {c}",
    "min({X}, {C}) - {c}",
    "merge({X}, {C}, {x} > {c})",
    "abs({x}) - {c}",
    "mod({N} + 2 * {N}, 53)",
]
CONDITIONS = ["{x} > {c}", "{c} < {c} + 2", "mod({N}, 3) /= 0", "mod({N}, 2) == 0"]


def _support(type):
    return f"""
subroutine fill_{type.tag}(a, n, seed)
integer :: n, seed, i
{type} :: a(n)
do i = 1, n
a(i) = mod(mod(i + seed, 1009)**2 + 7 * i, 1013) / 25 - 20
end do
end subroutine
subroutine show_{type.tag}(name, a, n)
character(*) :: name
integer :: n, i
{type} :: a(n)
integer(8) :: sums(0:15)
sums = 0
do i = 1, n
if (.not. abs(a(i)) < 2**23) print '(a, a)', name, ' has a value that may be inexact'
if (abs(a(i)) < 2**23) sums(mod(i - 1, 16)) = sums(mod(i - 1, 16)) + int(a(i), 8) * ((i + 15) / 16)
end do
print '(a, *(1x, i0))', name, sums(:min(n, 16) - 1)
end subroutine"""


SUPPORT = "\n".join(["module support", "contains", *map(_support, TYPES), "end module", ""])


def twin(ours, plain):
    """Lines for accfort, and lines of the same meaning for a compiler that lacks the feature."""
    return ["#ifdef _OPENACC", *ours, "#else", *plain, "#endif"]


def clause(name, items):
    return f" {name}({', '.join(dict.fromkeys(items))})" if items else ""


class Program:
    """A subroutine with its helpers. `write` fills in the lists of lines."""

    def __init__(self, name):
        self.name, self.random = name, Random(name)
        self.declarations, self.setup, self.body, self.results = [], [], [], []
        self.variables = []  # of the module that holds the subroutine
        self.near = []  # procedures in that module
        self.far = []  # in another file's module
        self.external = []  # in that file, outside its module
        self.plain = []  # in a module between those two, whose file has no directive
        self.count = 0
        self.write()

    def write(self):
        raise NotImplementedError

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, probability):
        return self.random.random() < probability

    def fresh(self, stem):
        self.count += 1
        return f"{stem}{self.count}"

    def scalar(self, stem, type):
        value = Value(self.fresh(stem), type)
        self.declarations.append(f"{type} :: {value.text}")
        return value

    def extent(self, size):
        """A constant, or a variable whose value no compiler knows."""
        if self.chance(0.4):
            return str(size)
        name = self.scalar("n", INTEGER).text
        self.setup.append(f"{name} = {size} * one")
        return name

    def array(self, name, type, sizes, *, shown=True):
        shape = ", ".join(map(str, sizes))
        storage = self.pick("fixed", "fixed", "automatic", "allocatable")
        if storage == "allocatable":
            self.declarations.append(f"{type}, allocatable :: {name}({deferred(len(sizes))})")
            self.setup.append(f"allocate({name}({shape}))")
        else:
            self.declarations.append(f"{type} :: {name}({shape}{' * one' * (storage != 'fixed')})")
        self.fill(name, type)
        if shown:
            self.show(name, type)

    def fill(self, array, type):
        seed = self.random.randrange(1000)
        self.setup.append(f"call fill_{type.tag}({array}, size({array}), {seed})")

    def show(self, array, type):
        self.results.append(f"call show_{type.tag}('{self.name}', {array}, size({array}))")

    def show_scalar(self, value):
        self.results.append(f"call show_{value.type.tag}('{self.name}', [{value.text}], 1)")

    def constant(self):
        return Value(str(self.random.randint(1, 9)), INTEGER)

    def expand(self, form, type, changing, small):
        holes = {
            "x": lambda: changing().text,
            "X": lambda: type.of(changing()),
            "N": lambda: INTEGER.of(changing()),
            "c": lambda: small().text,
            "C": lambda: type.of(small()),
        }
        return re.sub(r"\{(\w)\}", lambda hole: holes[hole[1]](), form)

    def expression(self, type, changing, small):
        """`changing()` and `small()` give operands. The result is for assignment to that type."""
        return self.expand(self.pick(*EXPRESSIONS), type, changing, small)

    def condition(self, changing, small):
        return self.expand(self.pick(*CONDITIONS), INTEGER, changing, small)

    def routine(self, kind, dummies, lines, *, near=False):
        """Adds a procedure for device code, here or in the other file. `@` is its name."""
        name = self.fresh(f"{self.name}_r")
        near = near or self.chance(0.5)
        directive = ["!$acc routine seq"] * (not near or self.chance(0.6))
        (self.near if near else self.far).extend(
            [
                f"{kind} {name}({', '.join(dummies)})",
                *directive,
                *(line.replace("@", name) for line in lines),
                f"end {kind.split()[-1]}",
            ]
        )
        return name

    def subroutine(self):
        head = [f"subroutine {self.name}(one)", "integer, intent(in) :: one"]
        return [*head, *self.declarations, *self.setup, *self.body, *self.results, "end subroutine"]


def deferred(rank):
    return ", ".join(":" * rank)


def files(programs, types=()):
    """One module a file: a `use` in each program would cost more than the program."""

    def every(part):
        return [line for program in programs for line in getattr(program, part)]

    def module(name, used, specification, procedures):
        bindings = "c_f_pointer, c_loc, c_ptr"
        head = [
            f"module {name}",
            f"use {used}",
            f"use iso_c_binding, only: {bindings}",
            "implicit none",
        ]
        head.append(f"private :: {bindings}")  # gfortran 12 mistakes them if they come by two ways
        return [*head, *specification, "contains", *procedures, "end module"]

    subroutines = [line for program in programs for line in program.near + program.subroutine()]
    parts = [
        [SUPPORT, *module("far", "support", types, every("far")), *every("external")],
        module("plain", "far", [], every("plain")),
        module("near", "plain", every("variables"), subroutines)
        + main_program([program.name for program in programs], "use near"),
    ]
    return ["\n".join([*part, ""]) for part in parts]
