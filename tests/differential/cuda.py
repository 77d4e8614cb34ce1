"""CUDA Fortran kernels in which each thread works on a row or column of its own.

The plain twin of a kernel has a loop over the threads for each stretch between barriers.
"""

from .grammar import INTEGER, TYPES, Program, Value, files, twin

OPTIONS = ["-cuda"]
DEVICES = ["simt"]
BARRIER = "call syncthreads()"


def guarded(lines):
    return ["if (i <= n) then", *lines, "end if"]


class Kernel(Program):
    def write(self):
        self.type = type = self.pick(*TYPES)
        self.threads, self.m = self.pick(8, 32, 48, 64), self.pick(5, 8, 13)
        n = self.pick(37, 64, 150)
        self.order = self.pick(1, 1, -1)  # whether threads are neighbours in memory
        self.has_local = self.chance(0.25)
        self.cooperates = self.chance(0.3)
        dummy = self.pick("explicit", "assumed shape", "assumed shape", "assumed size")
        self.kernel(dummy)
        sizes, section = [n, self.m][:: self.order], ""
        if self.chance(0.4):
            rows = f"2:{sizes[0] + 1}" if dummy == "assumed shape" and self.chance(0.6) else ":"
            section = f"({rows}, 2:{sizes[1] + 1})"
            sizes = [sizes[0] + 2 * (rows != ":"), sizes[1] + 2]
        arrays = {"x": (type, sizes), "y": (type, [n]), "h": (INTEGER, [4])}
        for name, (element, shape) in arrays.items():
            self.array(name, element, shape)
        device = [f"{t}, device :: {a}_d({', '.join(map(str, s))})" for a, (t, s) in arrays.items()]
        self.declarations += twin(device, [])
        blocks = self.pick(1, 2) if self.strides else -(-n // self.threads)
        launch = f"call {self.name}_k<<<{blocks}, {self.threads}>>>"
        self.body = twin(
            [
                *(f"{name}_d = {name}" for name in self.used),
                f"{launch}(x_d{section}, y_d, h_d, {n}, {self.m})",
                *(f"{name} = {name}_d" for name in self.used),
            ],
            [f"call {self.name}_k(x{section}, y, h, {n}, {self.m}, {blocks})"],
        )

    def procedure(self, kind, dummies, lines):
        name = self.fresh(f"{self.name}_d")
        head = f"{kind} {name}({', '.join(dummies)})"
        body = [line.replace("@", name) for line in lines]
        place = self.far if self.in_other_file or self.chance(0.2) else self.near
        place += [*twin([f"attributes(device) {head}"], [head]), *body, f"end {kind}"]
        return name

    def kernel(self, dummy):
        type, threads = self.type, self.threads
        self.in_other_file = self.chance(0.2)
        self.used = ["x", "y"]
        self.strides = not self.cooperates and self.chance(0.2)
        first, last = "nm"[:: self.order]
        shape = {"explicit": f"{first}, {last}", "assumed size": f"{first}, *"}.get(dummy, ":, :")
        declarations = ["integer, value :: n, m", f"{type} :: x({shape}), y(n), t"]
        declarations += ["integer :: h(4), i, k, me, old, round, block, blocks"]
        declarations += [f"{type} :: w({self.m})"] * self.has_local
        ours, plain = self.cooperating() if self.cooperates else self.alone()
        head = f"subroutine {self.name}_k(x, y, h, n, m"
        ours = [
            *(f"attributes(global) {head})", *declarations),
            *[f"{type}, shared :: s({threads})"] * self.cooperates,
            *("me = threadIdx%x", "i = (blockIdx%x - 1) * blockDim%x + me", "t = 0", *ours),
        ]
        plain = [
            *(f"{head}, blocks)", *declarations, f"{type} :: s({threads}), kept({threads})"),
            *("do block = 1, blocks", "kept = 0", *plain, "end do"),
        ]
        place = self.far if self.in_other_file else self.near
        place += [*twin(ours, plain), "end subroutine"]

    def alone(self):
        """The body of a kernel with no barrier, and that of its twin's loop over blocks."""
        body = ["t = y(i)", *self.statements(), "y(i) = t"]
        if self.strides:
            loop = "do i = me + (block - 1) * {0}, n, blocks * {0}"
            ours = ["block = blockIdx%x", "blocks = gridDim%x", loop.format("blockDim%x")]
            plain = [loop.format(self.threads), *body, "end do"]
            return [*ours, *body, "end do"], self.for_each_thread(plain)
        ours = self.pick(guarded(body), ["if (i > n) return", *body])
        return ours, self.for_each_thread(guarded(body))

    def cooperating(self):
        """The same, for a kernel whose threads trade values through shared memory."""
        count = self.threads
        other = self.pick(f"{count + 1} - me", f"mod(me, {count}) + 1", "1", "(me + 1) / 2")
        first = guarded(["t = y(i)", *self.statements()])
        give, take = ["s(me) = t"], [f"t = mod(int(t) + 2 * int(s({other})), 53)"]
        last = guarded([*(self.statements() if self.chance(0.3) else []), "y(i) = t"])
        loop, end = self.pick(([], []), (["do round = 1, m / 2"], ["end do"]))
        ours = [*first, *loop, *give, BARRIER, *take, *[BARRIER] * bool(loop), *end, *last]
        each = self.for_each_thread
        return ours, [*each(first), *loop, *each(give), *each(take), *end, *each(last)]

    def for_each_thread(self, lines):
        start = [f"do me = 1, {self.threads}", f"i = (block - 1) * {self.threads} + me"]
        return [*start, "t = kept(me)", *lines, "kept(me) = t", "end do"]

    # What one thread does. Inside a sequential loop, `k` is from 1 to m.

    def own(self, subscript):
        if self.local_is_set and self.chance(0.4):
            return Value(f"w({subscript})", self.type)
        return Value(f"x({', '.join(['i', subscript][:: self.order])})", self.type)

    def element(self):
        return self.own(self.pick("1", "m", "3", *["k", "k", "m + 1 - k"] * self.in_loop))

    def changing(self):
        return Value("t", self.type) if self.chance(0.4) else self.element()

    def small(self):
        names = ["mod(i, 7)", "m", *["k"] * self.in_loop]
        return self.pick(self.constant(), Value(self.pick(*names), INTEGER))

    def section(self, length):
        ranges = f"1:{length}", f"1:{length}", f"{length}:1:-1", f"m + 1 - ({length}):m"
        return self.own(self.pick(*ranges))

    def statements(self):
        self.local_is_set = self.in_loop = False
        lines = []
        if self.has_local:
            lines.append(f"w(1:m) = {self.section('m').text}")
            self.local_is_set = True
        self.in_loop = self.chance(0.75)
        body = [line for _ in range(self.pick(1, 1, 2)) for line in self.statement()]
        bounds = self.pick("1, m", "1, m", "m, 2, -1", "1, mod(i, m) + 1")
        lines += [f"do k = {bounds}", *body, "end do"] if self.in_loop else body
        self.in_loop = False
        return lines + ["t = mod(int(t + w(2) + w(m)), 53)"] * self.has_local

    def statement(self):
        type = self.type
        length = self.pick("m", "m - 1", "3", "mod(i, m) + 1", *["k", "k"] * self.in_loop)
        kind = self.pick(
            *["scalar"] * 4,
            "array",
            "array",
            "shift",
            "reduce",
            "function",
            "subroutine",
            "result",
            "atomic",
        )

        def part():
            return self.section(length)

        def argument():
            return part().text + self.pick("", f" + {type.of(self.small())}")

        dummy = ["integer, value :: n", f"{type} :: v({self.pick('n', ':')})"]
        if kind == "scalar":
            lines = [f"{self.changing().text} = {self.expression(type, self.changing, self.small)}"]
        elif kind == "array":
            mask = f"where ({part().text} > 0) " * self.chance(0.2)
            lines = [f"{mask}{part().text} = {self.expression(type, part, self.small)}"]
        elif kind == "shift":
            lines = [f"{part().text} = {self.pick('cshift', 'eoshift')}({part().text}, 1)"]
        elif kind == "reduce":
            lines = [f"t = t + mod(int({self.pick('sum', 'maxval')}({argument()})), 7)"]
        elif kind == "function":
            body = [*dummy, f"{type} :: @", "@ = mod(int(v(1) + 2 * v(n)), 7)"]
            lines = [f"t = t + {self.procedure('function', 'vn', body)}({argument()}, {length})"]
        elif kind == "subroutine":
            body = [*dummy, "v(n) = v(1) + n", "v(1) = v(1) - 1"]
            lines = [f"call {self.procedure('subroutine', 'vn', body)}({part().text}, {length})"]
        elif kind == "result":
            body = [*dummy, f"{type} :: @(n)", "@ = v(n:1:-1) + 1"]
            lines = [
                f"{part().text} = {self.procedure('function', 'vn', body)}({argument()}, {length})"
            ]
        else:
            self.used = ["x", "y", "h"]
            bin, amount = "h(mod(i, 4) + 1)", f"mod({INTEGER.of(self.changing())}, 5)"
            lines = twin([f"old = atomicadd({bin}, {amount})"], [f"{bin} = {bin} + {amount}"])
        if self.chance(0.15):
            return [f"if ({self.condition(self.changing, self.small)}) then", *lines, "end if"]
        return lines


def sources(names):
    return files([Kernel(name) for name in names])
