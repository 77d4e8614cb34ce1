"""Each field of acc.map_info decides what the runtime is told."""

import re

import pytest

from accfort.abi.runtime import MAP_FLAGS, STRUCTS

ARRAY = "!fir.ref<!fir.array<10x6xf32>>"
SCALAR = "!fir.ref<f64>"
POINTER = "!fir.ref<!fir.box<!fir.ptr<!fir.array<?xf64>>>>"
TYPES = {"%a": ARRAY, "%x": SCALAR, "%p": POINTER}
MODULE = """builtin.module name("m") loc("m.f90":1:1) {{
  func.func @s role(site) {{
    %a = fir.host_variable name("a") : {ARRAY}
    %x = fir.host_variable name("x") : {SCALAR}
    %p = fir.host_variable name("p") realDescriptor : {POINTER}
    %q = fir.host_variable name("q") realDescriptor : !fir.ref<!fir.box<!fir.ptr<f64>>>
    %two = fir.host_variable name("two") : !fir.box<!fir.array<7x9xf64>>
    {constants}
    {before}
    %m = acc.map_info varPtr({variable}) {fields} : {type} loc(5:7)
    acc.request dataOperands(%m) action(data_begin)
  }}
}}"""
BOUNDS = (
    "%rows = acc.bounds lowerbound(%1) upperbound(%4) extent(%4) stride(%4) startIdx(%1) {rows}"
    " : !acc.token\n"
    "%columns = acc.bounds lowerbound(%2) upperbound(%2) extent(%1) stride(%40) startIdx(%1)"
    " : !acc.token"
)


class Site:
    """Follows the straight code of a site, as far as it stores known values at known places."""

    def __init__(self, text):
        self.text, self.memory = text, {}
        self.constants = dict(re.findall(r"(?m)^(@\S+) = private .*?constant (.*), align", text))
        self.addresses, self.loaded = {}, {}
        for line in text.splitlines():
            if found := re.match(r"  (%\w+) = getelementptr .*ptr (\S+), i64 (\d+)", line):
                self.addresses[found[1]] = found[2], int(found[3])
            elif found := re.match(r"  (%\w+) = load ptr, ptr (%\w+)", line):
                self.loaded[found[1]] = self.place(found[2])
            elif found := re.match(r"  store \w+ (\S+), ptr (%\w+)", line):
                self.memory[self.place(found[2])] = found[1]
        directive = re.search(r"@accfort_data_begin\(ptr (%\w+)", text)[1]
        self.map = self.struct("map", self.struct("directive", directive)["maps"])
        self.bounds = [
            self.struct("bound", self.map["bounds"], STRUCTS["bound"].size * dimension)
            for dimension in range(self.map["rank"])
        ]
        self.clause = self.constants[self.place(self.map["clause"])[0]]
        self.flags = int(re.search(r"\}, i64 (\d+)\}", self.clause)[1])

    def place(self, address):
        return self.addresses.get(address, (address, 0))

    def struct(self, name, base, start=0):
        fields = {f: self.memory[base, start + at] for f, at in STRUCTS[name].offsets.items()}
        return {f: int(v) if re.fullmatch(r"-?\d+", v) else v for f, v in fields.items()}

    def variable(self, field):
        """Which of the host's variables the field is the address of."""
        base, offset = self.loaded.get(self.map[field], (None, 0))
        return "axpq"[offset // 8] if base == "%operands" else None

    def each(self, field):
        return [bound[field] for bound in self.bounds]


@pytest.fixture
def generate(in_process, write):
    def generate(variable, fields, before=""):
        """%12 stands for the constant 12, and %m1 for -1."""
        numbers = sorted({*re.findall(r"%(m?\d+)", fields + before)})
        constants = (f"%k{n} = arith.constant {n.replace('m', '-')} : i64" for n in numbers)
        fields, before = (re.sub(r"%(m?\d+)", r"%k\1", text) for text in (fields, before))
        text = MODULE.format(
            ARRAY=ARRAY, SCALAR=SCALAR, POINTER=POINTER, constants="\n".join(constants),
            before=before, variable=variable, fields=fields, type=TYPES[variable],
        )  # fmt: skip
        command = "accfort-opt", "--from=host", "--emit=llvm", write("m.mlir", text)
        return in_process(*command, check=False)

    return generate


@pytest.fixture
def site(generate):
    def site(*arguments):
        result = generate(*arguments)
        assert result.returncode == 0, result.stderr
        return Site(result.stdout)

    return site


def test_var_ptr(site):
    assert site("%a", "size(%240)").variable("base") == "a"
    assert site("%x", "size(%8)").variable("base") == "x"


def test_size(site):
    assert site("%a", "size(%240) elementSize(4)").each("upper") == [9, 5]
    assert site("%a", "size(%80) elementSize(4)").each("upper") == [9, 1]
    assert site("%a", "size(%0) elementSize(4)").each("upper") == [9, 5]
    assert site("%x", "size(%8) elementSize(8)").map["element_size"] == 8
    assert site("%x", "size(%5) elementSize(8)").map["element_size"] == 5


@pytest.mark.parametrize(("fields", "size"), [("size(%m1)", -1), ("size(%0) byAddress", 0)])
def test_no_shape_is_given_where_the_end_is_unknown(site, fields, size):
    told = site("%a", f"elementSize(4) {fields}").map
    assert (told["rank"], told["element_size"], told["bounds"]) == (0, size, "null")


def test_element_size(site):
    narrow = site("%a", "size(%0) elementSize(2)")
    assert (narrow.map["element_size"], narrow.each("stride")) == (2, [2, 20])
    assert site("%p", "size(%0) elementSize(8) descKind(cfi)").map["element_size"] == 8
    assert site("%p", "size(%0) elementSize(3) descKind(cfi)").map["element_size"] == 3


@pytest.mark.parametrize(
    ("edit", "field", "before", "after"),
    [
        (("lowerbound(%1)", "lowerbound(%3)"), "lower", 1, 3),
        (("upperbound(%4)", "upperbound(%8)"), "upper", 4, 8),
        (("stride(%4)", "stride(%12)"), "stride", 4, 12),
        (("startIdx(%1) {rows}", "startIdx(%m5)"), "start", 1, -5),
        (("{rows}", "step(%3)"), "step", 1, 3),
        (("{rows}", "sourceExtent(%77)"), "extent", 10, 77),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bounds(site, edit, field, before, after):
    fields = "bounds(%rows, %columns) size(%0) elementSize(4)"
    assert site("%a", fields, BOUNDS.format(rows="")).each(field)[0] == before
    assert site("%a", fields, BOUNDS.replace(*edit).format(rows="")).each(field)[0] == after


def test_the_size_of_a_private_section_is_the_whole_array_s(site):
    told = site("%a", "bounds(%rows, %columns) size(%120) elementSize(4)", BOUNDS.format(rows=""))
    assert (told.each("upper"), told.each("extent")) == ([4, 2], [10, 3])


def test_desc_kind(site):
    data = site("%p", "size(%0) elementSize(8) descKind(cfi)")
    assert (data.variable("base"), data.variable("descriptor")) == (None, "p")
    assert (data.map["rank"], data.map["descriptor_size"]) == (1, 64)
    raw = site("%p", "size(%64)")
    assert (raw.variable("base"), raw.map["descriptor"]) == ("p", "null")
    assert (raw.map["rank"], raw.map["element_size"]) == (0, 64)


def test_desc(site):
    assert site("%x", "size(%0) elementSize(8) descKind(cfi)").map["rank"] == 0
    shaped = site("%x", "desc(%two) size(%0) elementSize(8) descKind(cfi)")
    assert (shaped.variable("base"), shaped.each("extent")) == ("x", [7, 9])
    stored = site("%x", "desc(%p) size(%0) elementSize(8) descKind(cfi)")
    assert (stored.variable("descriptor"), stored.map["rank"]) == ("p", 1)


def test_var_ptr_ptr(site):
    assert site("%x", "size(%8)").map["descriptor"] == "null"
    for name, size in (("p", 64), ("q", 8)):
        attached = site("%x", f"varPtrPtr(%{name}) size(%8)")
        assert (attached.variable("descriptor"), attached.map["descriptor_size"]) == (name, size)


def test_name(site):
    told = site("%x", 'size(%8) name("grid%h")')
    assert 'c"grid%h\\00"' in told.constants[re.search(r"\{ptr (@\w+)", told.clause)[1]]


def test_exit_loc(site):
    plain, located = site("%x", "size(%8)"), site("%x", 'size(%8) exitLoc("end.f90":41:3)')
    assert (plain.flags, located.flags) == (0, MAP_FLAGS["exit_place"])
    assert re.findall(r"i32 (\d+), i32 (\d+)\}", located.clause) == [("41", "3"), ("5", "7")]
    assert located.place(located.map["clause"])[1] == STRUCTS["exiting_clause"].offsets["clause"]
    assert 'c"end.f90\\00"' in located.text


def test_flags(site):
    for flag in MAP_FLAGS.keys() - {"members", "exit_place", "unmodified"}:
        assert site("%x", f"size(%8) mapFlags({flag})").flags == MAP_FLAGS[flag]
    assert site("%x", "size(%8) unmodified").flags == MAP_FLAGS["unmodified"]


def test_members(in_process, write):
    source = """subroutine s(g)
      type grid
        real, allocatable :: u(:), v(:)
      end type
      type(grid) :: g(2)
      !$acc serial
      g(1)%u(1) = g(2)%v(1)
      !$acc end serial
    end
    """
    text = in_process("accfort", "-emit=mapped", write("s.f90", source), "-o", "-").stdout

    def brought(text):
        command = "accfort-opt", "--from=mapped", "--emit=llvm", write("s.mlir", text)
        return re.findall(r'c"g%(\w)\\00"', in_process(*command).stdout)

    assert brought(text) == ["u", "v"]
    assert brought(re.sub(r"members\([^,]*,", "members(", text)) == ["v"]


@pytest.mark.parametrize(
    ("variable", "fields", "message"),
    [
        ("%x", "desc(%p) size(%0)", "needs a descKind"),
        ("%x", "size(%0) descKind(dope)", "'dope' is no descKind"),
        ("%p", "bounds(%rows) size(%0)", "1 bounds for what has rank 0"),
    ],
)
def test_fields_that_contradict_each_other(generate, variable, fields, message):
    assert message in generate(variable, fields, BOUNDS.format(rows="")).stderr
