"""x86-64: Intel's and AMD's processors."""

from __future__ import annotations

from accfort.machine.description import Cpu, CpuOptions, Host, settled, signed

REAL_KINDS = (4, 8, 10, 16)

_OLDEST = "x86-64"
# gfortran's names, where LLVM has others.
_NAMES = {"generic": _OLDEST, "core-avx2": "haswell"}
_AVX_LEVELS = {
    "avx": ("sandybridge", "ivybridge", "corei7-avx", "core-avx-i", "bdver", "btver2"),
    "avx2": (
        "x86-64-v3", "haswell", "broadwell", "skylake", "alderlake", "raptorlake", "meteorlake",
        "arrowlake", "lunarlake", "sierraforest", "znver",
    ),
    "avx512f": (
        "x86-64-v4", "skylake-avx512", "cascadelake", "cooperlake", "icelake", "tigerlake",
        "sapphirerapids", "emeraldrapids", "graniterapids", "rocketlake", "znver4", "znver5",
    ),
}  # fmt: skip
# gcc's -m options that LLVM knows under the same name.
_SWITCHES = frozenset(
    """
    sse3 ssse3 sse4.1 sse4.2 sse4a popcnt lzcnt bmi bmi2 movbe f16c fma fma4 xop avx avx2 avxvnni
    avx512f avx512cd avx512vl avx512bw avx512dq avx512ifma avx512vbmi avx512vbmi2 avx512vnni
    avx512bitalg avx512vpopcntdq avx512bf16 avx512fp16
    """.split()  # noqa: SIM905
)


def describe(options: CpuOptions, host: Host | None = None) -> Cpu:
    """Here gcc reads -mcpu= as -mtune=, so that chooses nothing."""
    name, features = _named(options, host)
    switched = (f"-{s[3:]}" if s.startswith("no-") else f"+{s}" for s in options.switches)
    listed = (*signed(features | {"64bit": True}), *(s for s in switched if s[1:] in _SWITCHES))
    has, is_zen = settled(listed), name.startswith("znver")
    letter, bits = _vectors(has, options.vector_bits or (512 if is_zen else 256))
    return Cpu(
        triple="x86_64-unknown-linux-gnu",
        name=name,
        features=listed,
        real_kinds=REAL_KINDS,
        has_fma=_has_fma(name, has),
        vector_bits=bits,
        requested_vector_bits=options.vector_bits,
        vector_registers=32 if has.get("avx512f") else 16,
        vector_abi=letter,
        lanes=4,  # at every width, since the other costs were fitted to it
        has_cheap_masks=has.get("avx512f", False),
        has_slow_gathers=is_zen,
        second_cache_bytes=1 << 20,
        prefetch_streams=12,
        needs_streaming_stores=True,
    )


def _named(options: CpuOptions, host: Host | None) -> tuple[str, dict[str, bool]]:
    name = options.march or ("native" if options.defaults_to_host else _OLDEST)
    if name == "native":
        return (host.name, dict(host.features)) if host else (_OLDEST, {})
    name = _NAMES.get(name, name)
    return name, {level: True for level, cpus in _AVX_LEVELS.items() if name.startswith(cpus)}


def _vectors(has: dict[str, bool], preferred: int) -> tuple[str, int]:
    if has.get("avx512f") and preferred >= 512:
        return "e", 512
    if (has.get("avx2") or has.get("avx512f")) and preferred >= 256:
        return "d", 256
    return ("c", 256) if has.get("avx") and preferred >= 256 else ("b", 128)


def _has_fma(name: str, has: dict[str, bool]) -> bool:
    is_implied = name.startswith((*_AVX_LEVELS["avx2"], "bdver")) or has.get("avx512f", False)
    return has.get("fma", is_implied) and has.get("avx", True)


# For IR that is handled with no gfortran to ask, so that the result is the same on any machine.
BASELINE = describe(CpuOptions())
