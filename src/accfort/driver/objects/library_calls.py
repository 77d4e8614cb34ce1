"""Which arguments libgfortran's intrinsics read and write, for `-fsanitize=acc`.

There are many hundreds of these functions, so an object gets a stub for just the ones that it
calls. The stub tells runtime/sanitizer/library.c of the arguments, with a letter for each:

    r, w  an array that is read, or written
    c     an array that is only copied, so that it may have parts that were never set
    m, M  an array that is read under a mask, and that mask
    t     text, whose length is the argument before it
    -     anything else
"""

from __future__ import annotations

import re
from collections.abc import Iterable

_NUMBER = r"[ircl]\d+"
_REDUCTIONS = r"sum|product|m(?:ax|in)val|iall|iany|iparity|m(?:ax|in)loc1_\d+"  # along a dimension
_USES = {
    rf"matmul_{_NUMBER}": "wrr",
    rf"s?(?:{_REDUCTIONS}|m(?:ax|in)loc0_\d+)_{_NUMBER}": "wr",
    rf"m(?:{_REDUCTIONS})_{_NUMBER}": "wm-M",
    rf"mm(?:ax|in)loc0_\d+_{_NUMBER}": "wmM",
    rf"(?:all|any|parity|norm2)_{_NUMBER}|count_\d+_l": "wr",
    r"s?findloc[01]_(?:i[1248]|[rc][48])": "wr",
    r"cshift[01]_\d+|eoshift[0-3]_\d+|spread": "wc",
    rf"reshape(?:_\d+|_{_NUMBER})?": "wcrc",
    r"pack": "wmMc",
    r"pack_s|unpack[01]": "wc",
    r"arandom_r\d+": "w",
    r"compare_string|string_(?:index|scan|verify)": "-t-t",
    r"concat_string": "---t-t",
    r"string_len_trim": "-t",
    r"string_trim": "---t",
    r"adjust[lr]": "--t",
}
# Our own routines that copy. They need only to be told who calls them.
_API = re.compile(r"accfort_(?:cudafor_mem(?:cpy|set)|copyin|copyout|update_|memcpy)\w*_")

_PACK = "_gfortran_internal_pack"  # whose result is of interest

# No call has more arguments. The doubles keep findloc's value in its registers.
_WORDS = ", ".join(f"a{n}" for n in range(12))
_PARAMETERS = ", ".join(f"void *a{n}" for n in range(12)) + ", double x, double y"


def uses_of(symbol: str) -> str | None:
    if symbol == _PACK or _API.fullmatch(symbol):
        return ""
    for pattern, uses in _USES.items():
        if re.fullmatch(f"_gfortran_(?:{pattern})", symbol):
            return uses
    return None


def stubs(symbols: Iterable[str]) -> str:
    """In C."""
    return (
        "void accfort_check_call(const void *, const char *, void *const *);\n"
        "void *accfort_check_packed(const void *, void *);\n"
    ) + "".join(map(_stub, symbols))


def _stub(name: str) -> str:
    call = f"{name}({_WORDS}, x, y)"
    notice = f'__builtin_return_address(0), "{uses_of(name)}", (void *[]){{{_WORDS}}}'
    body = f"accfort_check_call({notice}); return {call};"
    if name == _PACK:
        body = f"return accfort_check_packed(a0, {call});"
    return (
        f"void *{name}({_PARAMETERS});\n"
        '__attribute__((weak, visibility("hidden")))\n'
        f"void *accfort_hook_{name}({_PARAMETERS}) {{ {body} }}\n"
    )
