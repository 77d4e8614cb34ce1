"""Neighbouring loops that update, write, capture and read the same places, atomically or not.

In one loop a place has one use, whose result does not depend on the order of the iterations. The
next loop may use it in another way, and must see all that the first did.
"""

from .grammar import INTEGER, TYPES, Program, Value, clause, files

UPDATES = [
    ["{x} + {e}", "{e} + {x}", "{x} - {e}"],
    ["{x} + {e}"],
    ["max({x}, {e})", "max({e}, {x})"],
    ["min({x}, {e})"],
]
BITWISE = [["ior({x}, {e})"], ["iand({e}, {x})"], ["ieor({x}, {e})"]]
# The directive around all the loops, and those that each may have.
SCHEDULES = [
    *[("kernels", [None, None, "loop independent", "loop independent gang vector"])] * 4,
    ("kernels", ["loop independent"]),
    ("parallel num_gangs(1)", ["loop vector", "loop worker", "loop seq"]),
    ("serial", [None, "loop vector"]),
    ("data", ["parallel loop", "kernels loop independent", "parallel loop gang"]),
    ("parallel loop gang", ["loop vector", "loop vector", "loop worker vector", None]),
    ("kernels loop", [None, "loop independent"]),
]


class Atomics(Program):
    def write(self):
        around, directives = self.pick(*SCHEDULES)
        self.size = self.pick(24, 70, 257)
        self.n = self.extent(self.size)
        self.declarations.append("integer :: i, j")
        # Under an outer loop, each of its iterations has a column of everything.
        self.columns, self.j = ([5], ", j") if "loop" in around else ([], "")
        self.array("a", INTEGER, [self.size], shown=False)
        self.array("b", INTEGER, [self.size, *self.columns])
        self.copied = ["b"]
        places = [self.place() for _ in range(self.pick(1, 1, 2))]
        lines = []
        for number in range(self.pick(2, 2, 3)):
            self.private = []
            uses = ["update"] * 3 + ["write", "ticket"] + ["read"] * 5 * bool(number)
            chosen = [place for place in places if self.chance(0.8)] or places[:1]
            body = [line for place in chosen for line in self.use(self.pick(*uses), *place)]
            if directive := self.pick(*directives):
                lines.append(f"!$acc {directive}{clause('private', self.private)}")
            bounds = self.pick(*["1, {}"] * 8, "{}, 1, -1", "2, {}").format(self.n)
            lines += [f"do i = {bounds}", *body, "end do"]
        lines = ["do j = 1, 5", *lines, "end do"] if self.columns else lines
        end = [f"!$acc end {around.split()[0]}"] * (not self.columns)
        self.body = [f"!$acc {around}{clause('copy', self.copied)}", *lines, *end]

    def place(self):
        """The designator, with `{}` for a subscript unless it is a scalar, and its type."""
        type = self.pick(*TYPES)
        if not self.columns and self.chance(0.25):
            value = self.scalar("c", type)
            self.setup.append(f"{value.text} = {self.constant().text}")
            self.show_scalar(value)
            self.copied.append(value.text)
            return value
        name = self.fresh("h")
        self.array(name, type, [self.size, *self.columns])
        self.copied.append(name)
        return Value(f"{name}({{}}{self.j})", type)

    def small(self):
        return self.pick(Value("a(i)", INTEGER), Value("mod(i, 11)", INTEGER), self.constant())

    def distinct(self):
        return self.pick("i", f"{self.n} + 1 - i", f"mod(i, {self.n}) + 1")

    def anywhere(self):
        return self.pick(self.distinct(), "abs(a(i)) + 1", "mod(i, 4) + 1", "3")

    def temporary(self, type):
        self.private.append(self.scalar("v", type).text)
        return self.private[-1]

    def use(self, use, place, type):
        x, b = place.format(self.anywhere()), f"b(i{self.j})"
        if use == "read":
            v = self.temporary(type)
            read = ["!$acc atomic read"] * self.chance(0.5)
            return [*read, f"{v} = {x}", f"{b} = mod(3 * {b} + int({v}), 211)"]
        if use == "write" and "{}" in place:
            write = ["!$acc atomic write"] * self.chance(0.7)
            return [*write, f"{place.format(self.distinct())} = {type.of(self.small())}"]
        if use == "ticket":  # whichever iteration draws a ticket, the same ones are drawn
            v, marks = self.temporary(type), self.fresh("m")
            self.array(marks, INTEGER, [7])
            self.copied.append(marks)
            pair = [f"{v} = {x}", f"{x} = {x} + 1"][:: self.pick(1, -1)]
            mark = f"{marks}(modulo(int({v}), 7) + 1)"
            capture = ["!$acc atomic capture", *pair, "!$acc end atomic"]
            return [*capture, "!$acc atomic", f"{mark} = {mark} + 1"]
        forms, lines = self.pick(*UPDATES, *BITWISE * (type.name == "integer")), []
        for _ in range(self.pick(1, 1, 2)):
            x, e = place.format(self.anywhere()), type.of(self.small())
            form = self.pick(*forms)
            update = [self.pick("!$acc atomic", "!$acc atomic update")]
            if self.chance(0.15):
                dummies = [f"{type} :: x", f"{type}, value :: e"]
                body = [*dummies, *update, "x = " + form.format(x="x", e="e")]
                update = [f"call {self.routine('subroutine', 'xe', body)}({x}, {e})"]
            else:
                update.append(f"{x} = {form.format(x=x, e=e)}")
            if self.chance(0.25):
                update = [f"if ({self.condition(self.small, self.small)}) then", *update, "end if"]
            lines += update
        return lines


def sources(names):
    return files([Atomics(name) for name in names])
