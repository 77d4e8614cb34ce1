"""A program of independent cases, each a compute construct over variables of its own."""

from contextlib import ExitStack
from random import Random

from .expressions import Expressions
from .statements import Statements
from .variables import (
    INTEGERS,
    LOGICAL,
    LOGICALS,
    NUMBERS,
    ORDERED,
    SUPPORT,
    TYPES,
    Variable,
    new_variable,
)

SHAPES = [(), (), (9,), (9,), (70,), (8, 9), (9, 9), (3, 8, 4)]
REDUCTIONS = {
    "{s} + {x}": ("+", NUMBERS[2:]),
    "{x} + {s}": ("+", NUMBERS[2:]),
    "max({s}, {x})": ("max", ORDERED),
    "min({x}, {s})": ("min", ORDERED),
    **{f"{name}({{s}}, {{x}})": (name, INTEGERS) for name in ("iand", "ior", "ieor")},
    **{f"{{s}} {op} {{x}}": (op, LOGICALS) for op in (".and.", ".or.", ".eqv.", ".neqv.")},
}
# The directives of a nest of two loops. In the first, `{}` stands for its private clause.
SCHEDULES = [
    ("{}", None),
    ("gang {}", "seq"),
    ("gang", "vector {}"),
    ("gang", "worker vector {}"),
    ("seq", "gang vector {}"),
    ("", "{}"),
    ("collapse(2) {}", None),
    ("gang vector collapse(2) {}", None),
    ("tile(2, 4) {}", None),
    ("auto {}", None),
]


class Case:
    def __init__(self, random, name):
        self.random, self.name = random, name
        self.variables = [
            new_variable(random, f"v{number}", random.choice(TYPES), random.choice(SHAPES))
            for number in range(random.randint(2, 5))
        ]
        self.expressions = Expressions(random, list(self.variables))
        self.statements = Statements(self.expressions, list(self.variables))
        self.temporaries = []
        self.contained = []

    def clauses(self):
        """An array may be left to the implicit rules. Some scalars would then be firstprivate."""
        named = [v for v in self.variables if not v.extents or self.random.random() < 0.5]
        names = [v.name + f", {v.name}%v" * (v.storage == "member") for v in named]
        return f"copy({', '.join(names)})" if names else ""

    def sequential(self):
        construct = self.random.choice(("serial", "kernels", "kernels", "parallel num_gangs(1)"))
        body = self.statements.make(self.random.randint(1, 3), 2)
        return [f"!$acc {construct} {self.clauses()}", *body, f"!$acc end {construct.split()[0]}"]

    def internal(self):
        names = [v.name + f", {v.name}%v" * (v.storage == "member") for v in self.variables]
        body = self.statements.make(self.random.randint(1, 3), 2)
        self.contained = [
            "contains",
            "subroutine inner",
            "!$acc routine seq",
            *body,
            "end subroutine",
        ]
        return [f"!$acc serial copy({', '.join(names)})", "call inner", "!$acc end serial"]

    def accumulation(self, name):
        """Its clause, if it is not atomic, and its statements."""
        random = self.random
        form, (operator, types) = random.choice(list(REDUCTIONS.items()))
        total = new_variable(
            random,
            name,
            random.choice(types),
            random.choice(((), (), (4,))),
            ["static", "allocatable"],
        )
        self.variables.append(total)
        target = self.expressions.part(total, (), 1)
        term = total.type.converted(f"({self.expressions.stored(total.type, (), 2)})")
        update = f"{target} = {form.format(s=target, x=term)}"
        if random.random() < 0.25 and total.type.name != "complex":
            return "", ["!$acc atomic update", update]
        if random.random() < 0.3:
            update = f"if ({self.statements.value(LOGICAL)}) {update}"
        return f" reduction({operator}:{name})", [update]

    def iteration(self, result, indices):
        """Its private variables are set before any is read."""
        random, expressions, body = self.random, self.expressions, []
        for number in range(random.randint(0, 2)):
            extents = random.choice(((), (), (5,), (3, 4)))
            storages = ["static", "automatic", "allocatable", "component"]
            own = new_variable(random, f"t{number}", random.choice(TYPES), extents, storages)
            body.append(f"{own.spelled()} = {expressions.stored(own.type, extents, 2)}")
            self.temporaries.append(own)
            expressions.readable.append(own)
        if self.temporaries:
            body += Statements(expressions, self.temporaries).make(random.randint(0, 2), 1)
        return [*body, f"{result.spelled(indices)} = {expressions.stored(result.type, (), 3)}"]

    def nest(self):
        random, statements = self.random, self.statements
        extents = random.randint(1, 8), random.randint(1, 8)
        result = new_variable(random, "result", random.choice(TYPES), extents)
        self.variables.append(result)
        with ExitStack() as stack:
            pairs = zip(result.lowers, extents, strict=True)
            indices = [stack.enter_context(statements.index(*pair)) for pair in pairs]
            controls = [statements.control(index) for index in reversed(indices)]
            body, reductions = self.iteration(result, indices), ""
            for number in range(random.randint(0, 2)):
                clause, update = self.accumulation(f"s{number}")
                reductions, body = reductions + clause, body + update
        private = ", ".join(own.name for own in self.temporaries)
        private = private and f"private({private})"
        outer, inner = random.choice(SCHEDULES)
        construct = random.choice(("parallel", "parallel", "kernels", "serial"))
        if construct == "kernels" and not any(mode in outer for mode in ("seq", "auto")):
            outer += random.choice(("", " independent"))
        start, end = (
            [f"!$acc {construct} loop {outer.format(private)}{reductions} {self.clauses()}"],
            [],
        )
        if random.random() < 0.4:
            start = [
                f"!$acc {construct} {self.clauses()}",
                f"!$acc loop {outer.format(private)}{reductions}",
            ]
            end = [f"!$acc end {construct}"]
        between = [] if inner is None else [f"!$acc loop {inner.format(private)}{reductions}"]
        loops = [f"do {controls[0]}", *between, f"do {controls[1]}", *body, "end do", "end do"]
        return [*start, *loops, *end]

    def lines(self):
        random = self.random
        region = random.choice([self.sequential] * 2 + [self.nest] * 2 + [self.internal])()
        return subroutine(
            random, self.name, self.variables, self.temporaries, region, self.contained
        )


def subroutine(random, name, results: list[Variable], others, region, contained=()):
    variables = results + others
    return [
        f"subroutine {name}(one)",
        "use support",
        "implicit none",
        "integer :: one, q, i0, i1, i2, i3, i4",
        *(line for variable in variables for line in variable.declaration()),
        *(line for variable in variables for line in variable.setup(random.randrange(1000))),
        *region,
        *(variable.printed(name) for variable in results),
        *contained,
        "end subroutine",
    ]


def main_program(names, *uses):
    """It runs the program that its argument names, or all of them."""
    return [
        *("program main", *uses, "character(40) :: only", "integer, volatile :: one = 1"),
        "call get_command_argument(1, only)",
        *(f"if (wanted('{name}')) call {name}((one))" for name in names),
        *("contains", "logical function wanted(name)", "character(*) :: name"),
        *("wanted = only == '' .or. only == name", "end function", "end program", ""),
    ]


def sources(names):
    cases = [line for name in names for line in Case(Random(name), name).lines()]
    return [SUPPORT + "\n".join(cases + main_program(names))]
