"""An array goes through a chain of calls to a region, with each kind of dummy and of actual.

The caller may hold it in a data region. A section with gaps then meets only dummies that take it
as it lies, since Fortran would copy it on the host for any other.
"""

from typing import NamedTuple

from .grammar import INTEGER, TYPES, Program, Value, deferred, files, twin

WITHOUT = ["-fcheck=bounds"]  # a dummy declared x(1) is used past that bound
RECORDS = [
    line
    for type in TYPES
    for rank in (2, 3)
    for line in (
        f"type box_{type.tag}_{rank}",
        f"{type}, allocatable :: w({deferred(rank)})",
        "end type",
    )
]
SEQUENCES = ("explicit", "assumed size", "one")


class Actual(NamedTuple):
    text: str
    attribute: str = ""  # pointer or allocatable, if it is a whole one


class Chain(Program):
    def write(self):
        self.type = self.pick(*TYPES)
        self.sizes = self.pick((24,), (70,), (9, 4), (33, 5))
        self.rank = len(self.sizes)
        self.extents = "nm"[: self.rank]
        self.held = self.pick(None, "data", "data", "enter data")
        self.has_gaps = self.chance(0.25)
        self.declarations.append("integer :: n, m, k")
        self.setup += [f"n = {self.sizes[0]} * one", f"m = {self.sizes[-1]} * one", "k = 2 * one"]
        self.array("y", INTEGER, [self.sizes[0]])
        whole, actual = self.storage()
        places = self.pick(
            *(["far"], ["near"], ["external"], ["plain", "far"], ["plain", "far"]),
            *(["near", "far"], ["plain", "external"], ["near", "plain", "far"]),
        )
        lines = self.call(actual, places) * self.pick(1, 1, 2)
        mapped = f"a, {whole}" if "%" in whole else whole
        if self.held and self.chance(0.15):  # leaves the host's copy stale
            lines = ["!$acc kernels", f"{whole} = {whole} + 1", "!$acc end kernels", *lines]
        if self.held == "data":
            lines = [f"!$acc data copy({mapped})", *lines, "!$acc end data"]
        elif self.held:
            leave = f"!$acc exit data copyout({whole}){' delete(a)' * ('%' in whole)}"
            lines = [f"!$acc enter data copyin({mapped})", *lines, leave]
        self.body = lines

    def storage(self):
        """The array that is mapped, and the part of it that is passed."""
        sizes, subscripts = list(self.sizes), []
        is_whole = not self.has_gaps and self.chance(0.35)
        for extent in self.extents:
            subscripts.append(self.pick(":", f"1:{extent}"))
        if self.has_gaps:
            sizes[0] = 2 * sizes[0] + 1
            rows = ["2:2 * n:2", "n:1:-1", *["2:n + 1"] * (self.rank - 1) * 2]
            subscripts[0] = self.pick(*rows)
        elif not is_whole and self.chance(0.3):
            sizes[-1] += 3
            subscripts[-1] = f"3:{self.extents[-1]} + 2"
        if not is_whole and self.chance(0.6):
            sizes.append(3)
            subscripts.append("k")
        shape, type = ", ".join(map(str, sizes)), self.type
        kind = self.pick(
            "fixed", "allocatable", "pointer", "module", *["component"] * (len(sizes) > 1)
        )
        whole = {"module": f"{self.name}_a", "component": "a%w"}.get(kind, "a")
        if kind in ("fixed", "module"):
            place = self.variables if kind == "module" else self.declarations
            place.append(f"{type}, target :: {whole}({shape})")
        else:
            self.setup.append(f"allocate({whole}({shape}))")
            target = ", target" * (kind != "pointer")
            self.declarations.append(
                f"type(box_{type.tag}_{len(sizes)}), target :: a"
                if kind == "component"
                else f"{type}, {kind}{target} :: a({deferred(len(sizes))})"
            )
        self.fill(whole, type)
        self.show(whole, type)
        self.results += ["deallocate(a)"] * (kind == "pointer")
        actual = Actual(f"{whole}({', '.join(subscripts)})")
        if is_whole:
            attributes = {"component": "allocatable", "fixed": "", "module": ""}
            actual = Actual(whole, attributes.get(kind, kind))
        if self.chance(0.25):
            self.declarations.append(f"{type}, pointer :: p({deferred(self.rank)})")
            self.setup.append(f"p => {actual.text}")
            actual = Actual("p", "pointer")
        return whole, actual

    def call(self, actual, places):
        """Writes the procedures of the chain, and gives the calls of the first."""
        place, *rest = places
        kinds = [*SEQUENCES, "contiguous", "contiguous"] * (not (self.has_gaps and self.held))
        if place == "external" and kinds:
            kinds = list(SEQUENCES)
        else:
            place = "far" if place == "external" else place
            kinds += ["assumed shape"] * 2 + [actual.attribute] * 4 * bool(actual.attribute)
        kind = self.pick(*(kind for kind in kinds if kind != "one" or not rest))
        if kind in (*SEQUENCES, "contiguous"):
            self.has_gaps = False
        name = self.fresh(f"{self.name}_s")
        is_optional = place != "external" and self.chance(0.2)
        self.lower = 1 if rest or kind in ("one", actual.attribute) else self.pick(1, 1, 0)
        dummies = ["integer :: n, m, y(n)", *self.dummy(kind, is_optional)]
        if rest:
            whole = kind != "assumed size" and self.chance(0.7)
            passed = (
                Actual("x", kind * (kind == actual.attribute)) if whole else Actual(self.section())
            )
            body = self.call(passed, rest)
        else:
            dummies += ["integer :: i, j"]
            body = self.region(kind)
        body = ["if (present(x)) then", *body, "end if"] if is_optional else body
        if place != "external" and self.chance(0.15):
            kind, call = "function", f"if ({name}(n, m, y{{}}) /= m) error stop"
            dummies.append(f"integer :: {name}")
            body.append(f"{name} = m")
        else:
            kind, call = (
                "subroutine",
                "if (m > 0) " * self.chance(0.15) + f"call {name}(n, m, y{{}})",
            )
        getattr(self, place).extend([f"{kind} {name}(n, m, y, x)", *dummies, *body, f"end {kind}"])
        keyword = "x=" * (place != "external" and self.chance(0.2))
        calls = [call.format("")] * (is_optional and self.chance(0.5))
        return [*calls, call.format(f", {keyword}{actual.text}")]

    def dummy(self, kind, is_optional):
        last = {
            "explicit": f"{self.lower}:{self.extents[-1]} - {1 - self.lower}",
            "assumed size": f"{self.lower}:*",
            "one": "1",
            "pointer": ":",
            "allocatable": ":",
        }.get(kind, f"{self.lower}:")
        leading = ("n, " if kind in SEQUENCES else ":, ") * (self.rank - 1)
        attributes = [str(self.type), *["optional"] * is_optional]
        attributes += [kind] * (kind in ("contiguous", "pointer", "allocatable"))
        attributes += ["intent(inout)"] * self.chance(0.4)
        head = f"{', '.join(attributes)} :: x({leading}"
        return twin([f"{head}1)"], [f"{head}*)"]) if kind == "one" else [f"{head}{last})"]

    def section(self):
        last = f"{self.lower}:{self.extents[-1]}{' - 1' * (1 - self.lower)}"
        return f"x({self.pick(':, ', '1:n, ') * (self.rank - 1)}{last})"

    def element(self, row, column):
        subscripts = ", ".join([row, column][: self.rank])
        return f"x({subscripts}{' - 1' * (1 - self.lower)})"

    def region(self, kind):
        """A region that uses x. Private copies and `update` take only data with no gaps."""
        uses = ["map", "map", "array", "atomic", "read"]
        if not self.has_gaps:
            uses += ["reduction", *["firstprivate", "private"] * (not self.held)]
            uses += ["update"] * (bool(self.held) and kind != "one")
        use, type = self.pick(*uses), self.type
        is_sized = kind not in ("assumed size", "one")
        named = "x" if is_sized and (self.has_gaps or self.chance(0.6)) else self.section()
        clauses = [f" copy({named})", *[""] * is_sized]
        if self.held:
            clauses += [f" present({named})", *[" present(x)"] * (kind == "one")]
            clauses += [" default(present) copy(y)"] * is_sized
        data = self.pick(*clauses)
        column = "mod(i, m) + 1"
        own, other = self.element("i", "j"), self.element("mod(7 * i, n) + 1", column)

        def small():
            return self.pick(Value("i", INTEGER), self.constant())

        if use == "array":
            value = self.expression(type, lambda: Value(self.section(), type), self.constant)
            return [f"!$acc kernels{data}", f"{self.section()} = {value}", "!$acc end kernels"]
        if use == "update":
            first = self.element("2", "2")
            change = [f"y(1) = int({first})", f"{first} = {first} + 5"]
            return [f"!$acc update self({named})", *change, f"!$acc update device({named})"]
        construct = self.pick("parallel loop", "parallel loop", "kernels loop independent")
        loops = ["do i = 1, n"]
        if use == "map":
            loops = ["do j = 1, m"] * (self.rank - 1) + loops
            data += self.pick("", " collapse(2)") * (self.rank - 1)
            body = [f"{own} = {self.expression(type, lambda: Value(own, type), small)}"]
        elif use in ("atomic", "reduction"):
            bin = self.element(self.pick("mod(i * i, n) + 1", "abs(y(i)) / 3 + 1"), column)
            body = ["!$acc atomic"] * (use == "atomic") + [f"{bin} = {bin} + {small().text}"]
            data += f" reduction(+:{named})" * (use == "reduction")
        elif use == "private":
            construct, data = "parallel loop gang", f" private({named})"
            cell = self.element("j", column)
            body = ["do j = 1, n", f"{cell} = i + j", "end do", f"y(i) = int({other})"]
        else:
            if use == "firstprivate":
                construct, data = "parallel loop", f" firstprivate({named})"
            body = [f"y(i) = mod(y(i) + int({other}), 19)"]
        lines = [f"!$acc {construct}{data}", *loops, *body, *["end do"] * len(loops)]
        if use == "private":  # which leaves x as it was
            saved = f"{type} :: saved({', '.join(self.extents)})"
            plain = ["block", saved, f"saved = {self.section()}", *lines[1:]]
            return twin(lines, [*plain, f"{self.section()} = saved", "end block"])
        return lines


def sources(names):
    return files([Chain(name) for name in names], RECORDS)
