"""The usual cases of `-fsanitize=acc`, which are too many for a call each.

Each is a small function that LLVM inlines, and that leaves all else to `accfort_check_access`.
runtime/include/accfort.h has the site and the clock, and runtime/sanitizer/shadow.h the holders and
the access records, which hold the last write and the last read of each element.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from accfort.ir.dialects import fir
from accfort.targets.llvm.writer import FunctionWriter

_NAME = re.compile(r"check_(?:iteration|(input|read|write)(1|2|4|8|16))")
_PARAMETERS = ["ptr", "ptr", "ptr", "ptr", "i64", "i64", "ptr"]
_SITE = ("start", "count", "holders", "records", "to_host", "author", "run", "length", "reach")
_CLOCK = ("now", "iteration", "began", "contested")
_TICK = 1 << 22

_ITERATION = f"""define internal void @accfort_check_iteration(i64 %clock) alwaysinline nounwind {{
  %now.at = inttoptr i64 %clock to ptr
  %before = load i64, ptr %now.at
  %now = add i64 %before, {_TICK}
  store i64 %now, ptr %now.at
  %iteration = and i64 %now, -{_TICK}
  %iteration.at = getelementptr i64, ptr %now.at, i64 1
  store i64 %iteration, ptr %iteration.at
  ret void
}}"""

# `$site.x` and `$clock.x` load a field into %x, and `$unless c` leaves the usual case.
# The rotation makes an index that is out of range of an address between two elements.
_ELEMENT = """
  $site.start
  $site.count
  %number = ptrtoint ptr %address to i64
  %offset = sub i64 %number, %start
  %index = call i64 @llvm.fshr.i64(i64 %offset, i64 %offset, i64 SHIFT)
  %is_inside = icmp ult i64 %index, %count
  $unless %is_inside
  $site.holders
  %holder.at = getelementptr i8, ptr %holders, i64 %index
  %holder = load i8, ptr %holder.at
  %is_device_alone = icmp eq i8 %holder, 0
"""
_RUN = """
  $site.run
  $site.length
  %place.number = ptrtoint ptr %address to i64
  %along = sub i64 %place.number, %run
  %is_in_run = icmp ult i64 %along, %length
  br i1 %is_in_run, label %done, label %outside
done:
  ret i64 0
outside:
  $site.reach
  %is_far = icmp uge i64 %along, %reach
  $unless %is_far
"""
# Where both sides should have the value, comparing them finds what a library has written.
_READABLE = """
  br i1 %is_device_alone, label %readable, label %compare
compare:
  %is_both = icmp eq i8 %holder, 1
  $unless %is_both
  $site.to_host
  %host.number = add i64 %number, %to_host
  %host.at = inttoptr i64 %host.number to ptr
  %theirs = load BITS, ptr %host.at, align 1
  %ours = load BITS, ptr %address, align 1
  %is_same = icmp eq BITS %theirs, %ours
  $unless %is_same
  br label %readable
readable:
"""
_ACCESS_RECORD = """
  $site.records
  %write.at = getelementptr [2 x i64], ptr %records, i64 %index
  %read.at = getelementptr i64, ptr %write.at, i64 1
"""
_UNCONTESTED = """
  $clock.contested
  $clock.iteration
  %width = sub i64 %iteration, %contested
  %write = load i64, ptr %write.at
  %read = load i64, ptr %read.at
  %write.age = sub i64 %write, %contested
  %write.is_ordered = icmp uge i64 %write.age, %width
  $unless %write.is_ordered
"""
_STAMP = """
  $clock.now
  $site.author
  %stamp = or i64 %now, %author
  store i64 %stamp, ptr %ACCESS.at
  ret i64 0
"""
_BODIES = {
    "input": f"""{_RUN}{_ELEMENT}{_READABLE}{_ACCESS_RECORD}
  %needs_none = icmp eq ptr %records, null
  br i1 %needs_none, label %done, label %sign
sign:{_STAMP.replace("ACCESS", "read")}""",
    "read": f"""{_ELEMENT}{_READABLE}{_ACCESS_RECORD}{_UNCONTESTED}
  %is_old = icmp ult i64 %read, %contested
  br i1 %is_old, label %sign, label %recent
recent:
  $clock.began
  %is_kept = icmp uge i64 %read, %began
  $unless %is_kept
  ret i64 0
sign:{_STAMP.replace("ACCESS", "read")}""",
    "write": f"""{_ELEMENT}
  $unless %is_device_alone{_ACCESS_RECORD}{_UNCONTESTED}
  %read.age = sub i64 %read, %contested
  %read.is_ordered = icmp uge i64 %read.age, %width
  $unless %read.is_ordered{_STAMP.replace("ACCESS", "write")}""",
}


def is_in_line(name: str) -> bool:
    return _NAME.fullmatch(name) is not None


def call(writer: FunctionWriter, op: fir.RuntimeCall, arguments: Sequence[str]) -> str | None:
    module, name, parts = writer.module, f"accfort_{op.name}", _NAME.fullmatch(op.name)
    assert parts is not None
    if not parts[1]:
        module.declarations[name] = _ITERATION
        writer.call("void", f"@{name}", arguments)
        return None
    if name not in module.declarations:
        module.declare("accfort_check_access", "i64", _PARAMETERS)
        module.declare("llvm.fshr.i64", "i64", ["i64"] * 3)
        module.declarations["accfort_check_clock"] = (
            "@accfort_check_clock = external global [4 x i64]"
        )
        module.declarations[name] = _definition(name, parts[1], int(parts[2]))
    return writer.call("i64", f"@{name}", [f"ptr {module.place(op.location)}", *arguments])


def _definition(name: str, kind: str, size: int) -> str:
    def field(found: re.Match[str]) -> str:
        fields, base = (_SITE, "%site") if found[1] == "site" else (_CLOCK, "@accfort_check_clock")
        type = "ptr" if found[2] in ("holders", "records") else "i64"
        return (
            f"%{found[2]}.at = getelementptr i64, ptr {base}, i64 {fields.index(found[2])}\n"
            f"  %{found[2]} = load {type}, ptr %{found[2]}.at"
        )

    body = re.sub(r"\$(site|clock)\.(\w+)", field, _BODIES[kind])
    body = re.sub(
        r"\$unless %([\w.]+)",
        r'br i1 %\1, label %\1.holds, label %unusual, !prof !{!"branch_weights", i32 2000, i32 1}'
        r"\n\1.holds:",
        body,
    )
    body = body.replace("SHIFT", str(size.bit_length() - 1)).replace("BITS", f"i{8 * size}")
    listed = "ptr %place, ptr %site, ptr %origin, ptr %address, i64 %bytes, i64 %value, ptr %parent"
    return f"""define internal i64 @{name}({listed}) alwaysinline nounwind {{{body}
unusual:
  %distance = call i64 @accfort_check_access({listed})
  ret i64 %distance
}}"""
