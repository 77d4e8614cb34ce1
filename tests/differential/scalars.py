"""Loop nests whose scalars are temporaries, search results, reductions or carried values.

A loop that promises independence is given only statements that keep the promise. Any other loop may
hold anything, since the compiler must keep its sequential meaning.
"""

from dataclasses import dataclass, field
from functools import partial

from .grammar import INTEGER, TYPES, Program, Value, clause, files, twin

LEVELS = ("gang", "worker", "vector")
# s is the variable, e has its type, and m may have another.
ACCUMULATIONS = {
    "+": [
        "{s} + {e}",
        "{e} + {s}",
        "{s} - {e}",
        "{s} + {m}",
        "{m} + {s} - {e}",
        "({s} + {e}) + {m}",
        "{e} + ({s} - {m})",
        "({s} + {e})",
        "{s} + ({e} + {m})",
    ],
    "max": ["max({s}, {e})", "max({e}, {s}, {e})"],
    "min": ["min({e}, {s})", "(min({s}, {e}))"],
}


@dataclass
class Loop:
    index: str
    extent: str
    mode: str  # plain, seq, auto, independent or concurrent
    levels: tuple  # those that it names
    left: tuple  # those that a loop inside may name
    private: list = field(default_factory=list)
    reductions: list = field(default_factory=list)

    @property
    def promises(self):
        return self.mode in ("independent", "concurrent")


class Nests(Program):
    """In `parallel`, `kernels loop` and `stdpar`, the host runs what is outside the loops."""

    CONSTRUCTS = ("kernels",) * 4 + ("parallel",) * 4 + ("kernels loop", "one gang", "serial")
    SIZES = ((70,), (131,), (5, 37), (37, 9), (19, 70), (4, 5, 18), (9, 3, 7))
    LOOPS = (1, 2, 2, 2, 3, 3, 4)
    RESULTS = (0, 1, 1, 1, 1, 2)  # of one loop
    SCRATCH = 0.1  # the chance of it in a loop that allows it

    def write(self):
        self.construct = self.pick(*self.CONSTRUCTS)
        self.on_host = self.construct in ("parallel", "kernels loop", "stdpar")
        self.sizes = self.pick(*self.SIZES)
        self.extents = [self.extent(size) for size in self.sizes]
        self.order = self.pick(-1, -1, 1)  # of subscripts
        self.input_type = self.pick(*TYPES)
        self.array("a", self.input_type, self.sizes[:: self.order], shown=False)
        self.outputs = {}  # by rank
        self.idle_indices, self.outermost = [], []
        self.loops_left = self.pick(*self.LOOPS)
        known, lines = [], []
        for _ in range(self.pick(1, 1, 2) if self.on_host else self.pick(1, 2, 2)):
            if self.chance(0.2):
                lines += self.temporary([], known)
            if self.loops_left > 0:
                lines += self.loop_with_results([], known, [])
        if self.chance(0.4):
            lines += self.temporary([], known)
        for value in known:
            self.show_scalar(value)
        if self.on_host:
            self.body = lines
            return
        name = {"one gang": "parallel num_gangs(1)"}.get(self.construct, self.construct)
        copied = clause("copy", self.outermost) * (name != "kernels")
        self.body = [f"!$acc {name}{copied}", *lines, f"!$acc end {name.split()[0]}"]

    # Operands

    def subscripts(self, loops, rank, *, any_element=False):
        """Where a loop promises independence, its iterations keep to their own elements."""
        found = []
        for position, size in enumerate(self.sizes[:rank]):
            if position >= len(loops):
                found.append(str(self.random.randint(1, size)))
                continue
            index = loops[position].index
            is_own = (loops[position].promises and not any_element) or self.chance(0.8)
            others = f"max({index} - 1, 1)", f"{size + 1} - {index}", str(size)
            found.append(index if is_own else self.pick(*others))
        return ", ".join(found[:: self.order])

    def output(self, loops, rank):
        if rank not in self.outputs:
            self.outputs[rank] = self.pick(*TYPES)
            self.array(f"b{rank}", self.outputs[rank], self.sizes[:rank][:: self.order])
        return Value(f"b{rank}({self.subscripts(loops, rank)})", self.outputs[rank])

    def small(self, loops):
        if self.chance(0.6):
            subscripts = self.subscripts(loops, len(self.sizes), any_element=True)
            return Value(f"a({subscripts})", self.input_type)
        indices = [loop.index for loop, size in zip(loops, self.sizes, strict=False) if size < 99]
        return (
            Value(self.pick(*indices), INTEGER) if indices and self.chance(0.6) else self.constant()
        )

    def changing(self, loops, known):
        if known and self.chance(0.6):
            return self.pick(*known)
        if self.outputs and self.chance(0.6):
            return self.output(loops, self.pick(*self.outputs))
        return self.small(loops)

    def operands(self, loops, known):
        return partial(self.changing, loops, known), partial(self.small, loops)

    def value(self, type, loops, known):
        return self.expression(type, *self.operands(loops, known))

    def test(self, loops, known):
        return self.condition(*self.operands(loops, known))

    # Statements

    def variable(self, loops, *, may_be_index, must_name=False):
        """A scalar that belongs to the iteration in which it is made."""
        if may_be_index and self.idle_indices and self.chance(0.5):
            value = Value(self.idle_indices.pop(), INTEGER)
        else:
            value = self.scalar("s", self.pick(*TYPES))
        owners = [loop for loop in loops if loop.promises]
        if owners and (must_name or self.chance(0.3)):
            owners[-1].private.append(value.text)
        if not loops:
            self.outermost.append(value.text)
        return value

    def temporary(self, loops, known):
        form = self.pick("set", "set", "set", "branches", "change", "call", "scan")
        may_be_index = bool(loops) or self.construct == "kernels"
        index = self.index() if form == "scan" else None
        new = self.variable(loops, may_be_index=may_be_index, must_name=form == "call")
        name, value = new.text, partial(self.value, new.type, loops, known)
        lines = [f"{name} = {value()}"]
        if form == "branches":
            test = self.test(loops, known)
            lines = [f"if ({test}) then", *lines, "else", f"{name} = {value()}", "end if"]
        elif form == "change":
            changed = self.value(new.type, loops, [*known, new])
            lines.append(f"if ({self.test(loops, [new])}) {name} = {changed}")
        elif form == "call":
            dummies = [f"{new.type}, intent(out) :: s", f"{new.type}, value :: e"]
            setter = self.routine("pure subroutine", "se", [*dummies, "s = e"])
            lines = [f"call {setter}({name}, {new.type.of(self.changing(loops, known))})"]
        elif form == "scan":
            test = f"if (3 * {index} > {self.small(loops).text}) exit"
            lines = [f"do {index} = 1, 5", test, "end do", f"{name} = {index}"]
        known.append(new)
        return lines

    def store(self, loops, known, used):
        """A statement whose result depends on all of `used`."""
        target = self.output(loops, len(loops))
        if not used:
            return [f"{target.text} = {self.value(target.type, loops, known)}"]
        if len(used) == 1 and self.chance(0.3):  # more would hide too many earlier stores
            return [f"{target.text} = {used[0].text} + {self.small(loops).text}"]
        terms = (f"{weight} * {INTEGER.of(v)}" for weight, v in enumerate([target, *used], 1))
        return [f"{target.text} = mod({' + '.join(terms)}, 211)"]

    def scratch(self, loops, known):
        """Elements that many iterations may write, each before it reads them (F2018 11.1.7.5)."""
        type, name, k = self.pick(*TYPES), self.fresh("w"), self.index()
        i, j = loops[-1].index, loops[max(len(loops) - 2, 0)].index
        count, step = self.pick(1, 3, 6), self.pick(0, 0, 1, 2, 6)
        stride = self.scalar("n", INTEGER).text
        self.setup.append(f"{stride} = {step} * one")
        start = self.pick(
            *("0", f"mod({i}, 3)", i, j, f"{i} + {j}", f"{i} / 2", f"{stride} * {i}"),
            *(f"{i} + {stride} * {j}", f"{stride} * {i} + {j}", f"{count} * {i} + {stride} * {j}"),
        )
        length = (count + step + 2) * (max(self.sizes) + 1)
        element, sizes = self.pick(
            (f"{name}({start} + {{}})", [length]),
            (f"{name}({{}}, {start} + 1)", [count, length]),
            (f"{name}({start} + 1, {{}})", [length, count]),
        )
        self.array(name, type, sizes, shown=False)
        value, last = self.value(type, loops, known), self.extent(count)
        lines = [f"do {k} = 1, {last}", f"{element.format(k)} = {value} + {k}", "end do"]
        if len(sizes) == 2 and self.chance(0.3):
            lines = [f"{element.format(':')} = {value}"]
        new = self.variable(loops, may_be_index=False)
        known.append(new)
        if self.chance(0.4):
            return [*lines, f"{new.text} = {element.format(self.random.randint(1, count))}"]
        read = f"{new.text} = {new.text} + mod(int({element.format(k)}), 29)"
        return [*lines, f"{new.text} = 0", f"do {k} = {last}, 1, -1", read, "end do"]

    # What a loop does to a scalar from outside it, which lies in `depth` loops

    def search(self, result, depth, loops, known):
        """One iteration at most sets it, or any number if no loop has promised independence."""
        spanned = list(zip(loops, self.sizes, strict=False))[depth:]
        if any(loop.promises for loop, _ in spanned) or self.chance(0.4):
            tests = []
            for loop, size in spanned:
                key = str(self.random.randint(1, size))
                if depth and self.chance(0.7):
                    key = f"mod({key} * {loops[depth - 1].index}, {size + 1})"
                tests.append(f"{loop.index} == {key}")
            test = " .and. ".join(tests)
        else:
            test = self.test(loops, [*known, result])
        seen = [*known, result] if self.chance(0.3) else known
        lines = [f"{result.text} = {self.value(result.type, loops, seen)}"]
        if self.chance(0.3):
            lines.append(f"{result.text} = {self.value(result.type, loops, [result])}")
        if self.chance(0.5):
            lines += self.store(loops, known, [result])
        return [f"if ({test}) then", *lines, "end if"]

    def accumulate(self, result, depth, loops, known):
        operator = self.pick("+", "+", "+", "max", "min")
        spanned = loops[depth:]
        is_named = self.chance(0.4) or any(loop.mode == "concurrent" for loop in spanned)
        if is_named:
            for loop in spanned:
                loop.reductions.append(f"({operator}:{result.text})")

        def term(type):
            if self.chance(0.7):
                return type.of(self.small(loops))
            return type.of(Value(f"mod({INTEGER.of(self.changing(loops, known))}, 7)", INTEGER))

        other = self.pick(*(t for t in TYPES if result.type.name in ("real", t.name)))
        form = self.pick(*ACCUMULATIONS[operator])
        line = f"{result.text} = " + form.format(s=result.text, e=term(result.type), m=term(other))
        if operator == "+" and is_named and self.chance(0.2):
            dummies = [f"{result.type}, intent(inout) :: s", f"{result.type}, value :: e"]
            adder = self.routine("pure subroutine", "se", [*dummies, "s = s + e"])
            line = f"call {adder}({result.text}, {term(result.type)})"
        return [f"if ({self.test(loops, known)}) " * self.chance(0.3) + line]

    # Loops

    def index(self):
        return self.idle_indices.pop() if self.idle_indices else self.scalar("i", INTEGER).text

    def mode(self, loops):
        if self.construct == "stdpar":
            return self.pick("plain", "concurrent") if loops else "concurrent"
        if self.construct == "parallel" and not loops:
            return "independent"
        if self.construct == "kernels loop" and not loops:
            return self.pick("auto", "independent")
        if any(loop.mode == "concurrent" for loop in loops):
            return self.pick("plain", "concurrent")
        modes = ["plain", "seq", "auto", "independent", "independent", "independent"]
        if self.construct.startswith("kernels"):
            modes += ["plain", "plain", "concurrent"]
        return self.pick(*modes)

    def new_loop(self, loops):
        # A reduction over gangs would be complete only at the end of these constructs.
        one_gang = self.construct in ("one gang", "serial")
        left = loops[-1].left if loops else LEVELS[one_gang:]
        mode, levels = self.mode(loops), ()
        if mode == "independent" and left and (one_gang or self.chance(0.7)):
            levels = self.pick(left[:1], left[:1], left[-1:], left[::2], left)
            if self.construct == "parallel" and not loops and "gang" not in levels:
                levels = ("gang",)
            left = left[left.index(levels[-1]) + 1 :]
        elif mode != "seq":
            left = tuple(level for level in left if level != "gang")
        return Loop(self.index(), self.extents[len(loops)], mode, levels, left)

    def loop_with_results(self, loops, known, duties):
        lines, results, duties = [], [], list(duties)
        for _ in range(self.pick(*self.RESULTS)):
            result = self.variable(loops, may_be_index=self.construct == "kernels" and not loops)
            duty = self.pick(self.search, self.accumulate)
            lines.append(f"{result.text} = {self.value(result.type, loops, known)}")
            duties.append(partial(duty, result, len(loops)))
            results.append((result, duty))
        searched = [result.text for result, duty in results if duty == self.search]
        lines += self.loop(loops, known, duties, searched)
        known.extend(result for result, _ in results)
        return lines

    def loop(self, loops, known, duties, searched):
        self.loops_left -= 1
        nest = [self.new_loop(loops)]
        loop = nest[0]
        if loop.promises and len(loops) + 1 < len(self.sizes):
            if self.chance(0.5 if loop.mode == "concurrent" else 0.15):  # one header for two
                inner = self.index(), self.extents[len(loops) + 1], loop.mode, (), loop.left
                nest.append(Loop(*inner, loop.private))
        body = self.block([*loops, *nest], list(known), duties)
        self.idle_indices += [each.index for each in nest]
        ranges = [
            self.pick(*["1, {}"] * 6, "{}, 1, -1", "1, {}, 2", "2, {}").format(each.extent)
            for each in nest
        ]
        plain = [f"do {each.index} = {text}" for each, text in zip(nest, ranges, strict=True)]
        ends = ["end do"] * len(nest)
        if loop.mode != "concurrent":
            return [*self.directive(nest, loops, searched), *plain, *body, *ends]
        triplets = (line.removeprefix("do ").replace(",", ":") for line in plain)
        header = f"do concurrent ({', '.join(triplets)})"
        locality = clause("local", loop.private) + "".join(f" reduce{r}" for r in loop.reductions)
        if not locality:
            return [header, *body, "end do"]
        return [*twin([header + locality], plain), *body, *twin(["end do"], ends)]

    def directive(self, nest, loops, searched):
        loop = nest[0]
        if loop.mode == "plain":
            return []
        is_implied = loop.mode == "independent" and not self.construct.startswith("kernels")
        words = ["loop", *loop.levels, *[loop.mode] * (not is_implied)]
        words += ["collapse(2)"] * (len(nest) == 2)
        words += [f"reduction{each}" for each in loop.reductions]
        text = " ".join(words) + clause("private", loop.private)
        if self.on_host and not loops:
            copied = clause("copy", searched) * (self.construct == "parallel")
            text = f"{self.construct.split()[0]} {text}{copied}"
        return [f"!$acc {text}"]

    def block(self, loops, known, duties):
        first, lines = len(known), []
        if self.chance(0.25):
            lines += self.temporary(loops, known)
        if all(loop.mode != "independent" for loop in loops) and self.chance(self.SCRATCH):
            lines += self.scratch(loops, known)
        for probability in (0.85, 0.25):
            if len(loops) < len(self.sizes) and self.loops_left > 0 and self.chance(probability):
                passed = [duty for duty in duties if self.chance(0.4)]
                duties = [duty for duty in duties if duty not in passed]
                lines += self.loop_with_results(loops, known, passed)
        for duty in duties:
            lines += duty(loops, known)
        if self.chance(0.1):
            inside = list(known)
            branch = self.temporary(loops, inside) + self.store(loops, inside, inside[-1:])
            lines += [f"if ({self.test(loops, known)}) then", *branch, "end if"]
        if known[first:] or not lines or self.chance(0.2):
            lines += self.store(loops, known, known[first:])
        return lines


def sources(names):
    return files([Nests(name) for name in names])
