"""Regions that reach the same memory under several names.

The generator knows which element each name and subscript reach, so it lets a loop promise
independence exactly where that is true.
"""

from typing import NamedTuple

from .grammar import INTEGER, TYPES, Program, Value, clause, files, twin

LENGTH = 160  # of each piece of storage
RECORDS = [
    line
    for type in TYPES
    for line in (
        f"type box_{type.tag}",
        f"{type} :: v({LENGTH})",
        f"{type}, allocatable :: w(:)",
        f"{type}, pointer :: p(:) => null(), s => null()",
        f"type(box_{type.tag}), pointer :: next => null()",
        "end type",
    )
]


class View(NamedTuple):
    text: str
    storage: str
    first: int = 1
    step: int = 1  # 0 for a scalar

    @property
    def root(self):
        return self.text.partition("%")[0].partition("(")[0]

    def element(self, subscript):
        return f"{self.text}({subscript})" if self.step else self.text


class Aliases(Program):
    def write(self):
        self.type = self.pick(*TYPES)
        self.record = f"type(box_{self.type.tag})"
        self.construct = self.pick(
            "kernels", "kernels", "kernels", "serial", "parallel", "parallel"
        )
        self.in_callee = self.chance(0.35)
        self.size = self.pick(9, 37, 70, 70)
        self.is_aligned = self.chance(0.4)  # all names of an element have the same subscript
        self.dummies, self.actuals = {}, {}  # by root, for a procedure that is handed it
        self.copied, self.holders, self.attached, self.declared, self.prologue = [], [], [], [], []
        whole = self.storage()
        self.views = [whole if self.chance(0.5) else self.view(whole), self.view(whole)]
        if self.chance(0.3):
            self.views.append(self.view(whole if self.chance(0.5) else self.storage()))
        self.n = self.pick("n", str(self.size))
        self.declarations += ["integer :: n, total"]
        self.setup += [f"n = {self.size} * one", "total = 0"]
        self.show_scalar(Value("total", INTEGER))
        work = self.work()
        locals = ["integer :: i, k", f"{self.type} :: t"]
        if self.in_callee:
            roots = list(dict.fromkeys(v.root for v in self.views if v.root in self.dummies))
            head = f"subroutine {self.name}_work({', '.join(['n', 'total', *roots])})"
            dummies = ["integer :: n, total", *(self.dummies[root] for root in roots)]
            self.near += [head, *dummies, *locals, *work, "end subroutine"]
            actuals = ["n", "total", *(self.actuals.get(root, root) for root in roots)]
            work = [f"call {self.name}_work({', '.join(actuals)})"]
        else:
            self.declarations += locals
        mapped = clause("copy", self.copied) + clause("copyin", self.holders)
        for clauses in filter(None, [clause("attach", self.attached), mapped]):
            work = [f"!$acc data{clauses}", *work, "!$acc end data"]
        if self.declared:
            update = "!$acc update" + clause("{}", self.declared)
            work = [update.format("device"), *work, update.format("self")]
        self.body = work

    # Names

    def declare(self, name, declaration, dummy=None):
        self.declarations.append(declaration)
        self.dummies[name] = dummy or declaration

    def storage(self):
        type, name = self.type, self.fresh("a")
        kind = self.pick("fixed", "allocatable", "pointer", "v", "v", "w", "module", "declared")
        text = name
        dummy = f"{type}, target :: {name}(:)"  # no other shape lets an array have a second name
        if kind == "fixed":
            self.declare(name, f"{type}, target :: {name}({LENGTH})", dummy)
        elif kind == "allocatable":
            self.declare(name, f"{type}, allocatable, target :: {name}(:)", dummy)
        elif kind == "pointer":
            self.declare(name, f"{type}, pointer :: {name}(:)")
        elif kind in ("v", "w"):
            self.declare(name, f"{self.record}, target :: {name}")
            text = f"{name}%{kind}"
        else:
            text = name = f"{self.name}_{name}"
            self.variables.append(f"{type}, target :: {name}({LENGTH})")
        if kind in ("allocatable", "pointer", "w"):
            self.setup.append(f"allocate({text}({LENGTH}))")
        if kind == "pointer":
            self.results.append(f"deallocate({name})")
        if kind == "declared":
            self.variables.append(f"!$acc declare create({name})")
            self.declared.append(name)
        else:
            self.copied += [name, text] if kind == "w" else [name]
        self.fill(text, type)
        self.show(text, type)
        self.results.insert(0, self.results.pop())  # before any deallocation
        return View(text, text)

    def holder(self, *, is_target=False):
        """A record that is mapped for the sake of its pointers."""
        name, shape = self.fresh("r"), self.pick("", "", "", "(2)")
        target = ", target" * (is_target or self.chance(0.3))
        self.declare(name, f"{self.record}{target} :: {name}{shape}")
        self.holders.append(name)
        return name + shape

    def point(self, pointer, target):
        self.setup.append(f"{pointer} => {target}")
        if "%" in pointer:
            self.attached.append(pointer)

    def view(self, whole):
        first, step = 1, 1
        if not self.is_aligned:
            first, step = self.random.randint(1, 4), self.pick(1, 1, 1, 1, 1, 2, -1)
        count = self.size + 2
        first += (count - 1) * (step < 0)
        section = f"{whole.text}({first}:{first + step * (count - 1)}{f':{step}' * (step != 1)})"
        kinds = ["pointer", "component", "component", "link", "scalar", "address"]
        if self.in_callee:
            kinds += ["dummy"] * 6
        elif self.construct != "parallel":
            kinds += ["in region"] * 2
        kind, name = self.pick(*kinds), self.fresh("p")
        if kind == "link" and "%" in whole.text and self.chance(0.7):
            link = f"{self.holder()}%next"
            self.point(link, whole.root)
            return whole._replace(text=whole.text.replace(whole.root, link))
        if kind in ("component", "link"):
            holder = self.holder(is_target=kind == "link")
            self.point(f"{holder}%p", section)
            if kind == "link":
                link = f"{self.holder()}%next"
                self.point(link, holder)
                holder = link
            return View(f"{holder}%p", whole.text, first, step)
        if kind == "scalar":
            if self.chance(0.5):
                self.declare(name, f"{self.type}, pointer :: {name}")
            else:
                name = f"{self.holder()}%s"
            first = self.random.randint(1, count)
            self.point(name, f"{whole.text}({first})")
            return View(name, whole.text, first, 0)
        if kind == "dummy":  # may overlap another argument (F2018 15.5.2.13)
            self.dummies[name], self.actuals[name] = f"{self.type}, target :: {name}(:)", section
            return View(name, whole.text, first, step)
        self.declare(name, f"{self.type}, pointer :: {name}(:)")
        statement = f"{name} => {section}"
        if step == 1 and (kind == "address" or (kind == "in region" and self.chance(0.5))):
            statement = f"call c_f_pointer(c_loc({whole.text}({first})), {name}, [{count}])"
        if kind == "in region":
            self.setup.append(f"nullify({name})")
        (self.prologue if kind == "in region" else self.setup).append(statement)
        return View(name, whole.text, first, step)

    # Accesses. A subscript is (a, b), for a * i + b.

    def subscript(self, *, moving=False):
        if self.is_aligned and self.chance(0.9):
            return 1, 0
        fixed = [(0, self.random.randint(1, self.size))] * (not moving)
        return self.pick((1, 0), (1, 0), (1, 0), (1, 1), (1, 2), (-1, self.size + 1), *fixed)

    def access(self, *, writes):
        """A view and its subscript's text, which are noted for `is_independent`."""
        whole_array = writes and self.form in ("forall", "array")
        views = [view for view in self.views if view.step or not whole_array]
        if writes and self.chance(0.7):  # else even a compiler that sees no alias is careful
            read = {access[0] for access in self.accesses}
            views = [view for view in views if view not in read] or views
        view = self.pick(*views)
        slope, offset = self.subscript(moving=whole_array)
        if self.form == "straight":
            slope, offset = 0, self.random.randint(1, 3)
        self.accesses.append((view, slope, offset, writes))
        if not slope:
            return view, str(offset)
        if self.form == "array":
            backwards = f"{self.n}:1:-1"
            return (
                view,
                f"{offset + 1}:{self.n}{f' + {offset}' * bool(offset)}" if slope > 0 else backwards,
            )
        return view, f"i{f' + {offset}' * bool(offset)}" if slope > 0 else f"{offset} - i"

    def is_independent(self):
        users, written = {}, set()
        for view, slope, offset, writes in self.accesses:
            for i in range(1, self.size + 1):
                address = view.storage, view.first + view.step * (slope * i + offset - 1)
                users.setdefault(address, set()).add(i)
                if writes:
                    written.add(address)
        return all(len(users[address]) == 1 for address in written)

    def callee(self, view, kind, lines):
        """A call, less its `)`, of a routine that reaches the view by itself or by its root."""
        is_global = view.root not in self.dummies
        if is_global and view.root not in self.declared:
            return None
        roots = [view.root] * (not is_global)
        dummies = [*(self.dummies[root] for root in roots), "integer, value :: i"]
        arguments = [*roots, "i", *"e" * (kind == "subroutine")]
        name = self.routine(kind, arguments, dummies + lines, near=is_global)
        return f"{name}({''.join(f'{root}, ' for root in roots)}"

    def read(self):
        if self.has_temporary and self.chance(0.4):
            return Value("t", self.type)
        view, subscript = self.access(writes=False)
        if self.form in ("do", "straight") and self.chance(0.08):
            lines = [f"{self.type} :: @", f"@ = {view.element('i')}"]
            if call := self.callee(view, "function", lines):
                return Value(f"{call}{subscript})", self.type)
        return Value(view.element(subscript), self.type)

    def small(self):
        has_index = self.form in ("do", "concurrent", "forall")
        return Value("i", INTEGER) if has_index and self.chance(0.5) else self.constant()

    def assignment(self):
        value = self.expression(self.type, self.read, self.small)
        view, subscript = self.access(writes=True)
        target = view.element(subscript)
        way = self.pick(*["plain"] * 9, "callee", "callee", "address", "block")
        if self.form not in ("do", "straight") or way == "plain":
            return [f"{target} = {value}"]
        dummy, pointer = f"{self.type}, value :: e", f"{self.type}, pointer :: q"
        if way == "callee":
            if call := self.callee(view, "subroutine", [dummy, f"{view.element('i')} = e"]):
                return [f"t = {value}", f"call {call}{subscript}, t)"]
        if way == "address":
            lines = ["type(c_ptr), value :: c", dummy, pointer, "call c_f_pointer(c, q)", "q = e"]
            return [
                f"t = {value}",
                f"call {self.routine('subroutine', 'ce', lines)}(c_loc({target}), t)",
            ]
        point = self.pick(f"q => {target}", f"call c_f_pointer(c_loc({target}), q)")
        return ["block", pointer, point, f"q = {value}", "end block"]

    # Regions

    def statements(self):
        lines = []
        if self.chance(0.3):
            lines.append(f"t = {self.read().text}")
            self.has_temporary = True
        for _ in range(self.pick(1, 2, 2)):
            statement = self.assignment()
            if self.chance(0.15):
                test = self.condition(self.read, self.small)
                statement = [f"if ({test}) then", *statement, "end if"]
            lines += statement
        if self.chance(0.15):
            lines = ["do k = 1, n / 12 + 2", *lines, "end do"]
        self.has_temporary = False
        if self.form != "concurrent" and self.chance(0.25):
            lines.append(f"total = total + mod({INTEGER.of(self.read())}, 7)")
        return lines

    def array_assignment(self):
        """The twin has its own temporaries, since gfortran misses some of these overlaps."""
        [statement], mask = self.assignment(), None
        target, value = statement.split(" = ")
        if self.form == "forall":
            mask = self.condition(self.read, self.small) if self.chance(0.3) else None
            statement = f"forall (i = 1:{self.n}{f', {mask}' if mask else ''}) {statement}"
            plain = ["do i = 1, n", f"new(i) = {value}", f"mask(i) = {mask or '.true.'}", "end do"]
            plain += ["do i = 1, n", f"if (mask(i)) {target} = new(i)", "end do"]
        else:
            view, section = self.access(writes=False)
            if view.step and ":" in section and self.chance(0.4):
                mask = f"{view.element(section)} > 0"
                statement = f"where ({mask}) {statement}"
            plain = [f"new = {value}", f"mask = {mask or '.true.'}", f"where (mask) {target} = new"]
        head = ["block", f"{self.type} :: new(n)", "logical :: mask(n)"]
        return twin([statement], [*head, *plain, "end block"])

    def step(self):
        """A loop or statement, after the directive that it needs in this construct."""
        forms = ["do"] * 6 + ["concurrent", "straight"]
        forms += ["forall", "forall", "array", "array"] * any(view.step for view in self.views)
        self.form, self.accesses, self.has_temporary = self.pick(*forms), [], False
        if self.form == "straight":
            lines = self.statements()
        elif self.form in ("forall", "array"):
            lines = self.array_assignment()
        else:
            body = self.statements()
            promises = self.is_independent() and self.chance(0.8)
            if self.form == "do" or not promises:
                return [*self.directive(body, promises), f"do i = 1, {self.n}", *body, "end do"]
            lines = [f"do concurrent (i = 1:{self.n})", *body, "end do"]
        if self.construct == "parallel":
            return ["!$acc kernels", *lines, "!$acc end kernels"]
        return lines

    def directive(self, body, promises):
        sums = body[-1].startswith("total")
        clauses = self.pick("", " gang vector", " vector") + " private(t)"
        clauses += " reduction(+:total)" * sums
        if self.construct == "parallel":
            return [f"!$acc parallel loop{clauses if promises else ' auto copy(total)'}"]
        return [f"!$acc loop independent{clauses}"] * (promises and self.construct == "kernels")

    def work(self):
        lines = [line for _ in range(self.pick(1, 1, 2)) for line in self.step()]
        if self.construct == "parallel":
            return lines
        head = f"!$acc {self.construct} copy(total)"
        return [head, *self.prologue, *lines, f"!$acc end {self.construct}"]


def sources(names):
    return files([Aliases(name) for name in names], RECORDS)
