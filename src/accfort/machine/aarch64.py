"""AArch64: AWS Graviton, NVIDIA Grace, Ampere and their kin.

No cost has been measured on one. They are the shared defaults, with NEON's two lanes.
"""

from __future__ import annotations

import re

from accfort.machine.description import Cpu, CpuOptions, Host, signed

REAL_KINDS = (4, 8, 16)

# What each version of Armv8 adds that a code generator uses unasked, by LLVM's names.
_VERSIONS = {1: "lse rdm", 3: "rcpc complxnum", 4: "dotprod", 6: "i8mm bf16"}
_ARCHITECTURE = re.compile(r"armv([89])(?:\.(\d))?-a")
# Each core's architecture, with its extensions. Any other gets the code that all can run.
_CORES = {
    "a64fx": "armv8.2-a+sve",
    "ampere1": "armv8.6-a+fp16+sha3",
    "cortex-a72": "armv8-a",
    "cortex-a76": "armv8.2-a+fp16+rcpc+dotprod",
    "neoverse-n1": "armv8.2-a+fp16+rcpc+dotprod",  # Graviton 2, Ampere Altra
    "neoverse-v1": "armv8.4-a+sve+i8mm+bf16+sha3",  # Graviton 3
    "neoverse-512tvb": "armv8.4-a+sve+i8mm+bf16",
    "neoverse-n2": "armv9-a+i8mm+bf16",
    "neoverse-v2": "armv9-a+i8mm+bf16",  # Graviton 4, Grace
    "thunderx2t99": "armv8.1-a",
}
_NAMES = {
    "ares": "neoverse-n1",
    "zeus": "neoverse-v1",
    "demeter": "neoverse-v2",
    "grace": "neoverse-v2",
}
# gcc's extensions, each with its feature and then those that this needs.
_EXTENSIONS = {
    "lse": ["lse"],
    "rcpc": ["rcpc"],
    "rdma": ["rdm"],
    "dotprod": ["dotprod"],
    "sha3": ["sha3"],
    "i8mm": ["i8mm"],
    "bf16": ["bf16"],
    "fp16": ["fullfp16"],
    "sve": ["sve", "fullfp16"],
    "sve2": ["sve2", "sve", "fullfp16"],
}


def describe(options: CpuOptions, host: Host | None = None) -> Cpu:
    """As in gcc, -march= beats -mcpu= on the instructions, and leaves it the tuning."""
    default = "native" if options.defaults_to_host else "generic"
    name, features = _named(options.march or options.mcpu or default, host)
    core = _named(options.mcpu, host)[0] if options.mcpu else name
    if not features.get("lse"):  # libgcc then picks the atomic instructions at run time
        features["outline-atomics"] = "no-outline-atomics" not in options.switches
    return Cpu(
        triple="aarch64-unknown-linux-gnu",
        orders_atomics=True,
        name=name,
        tuned_for=core if core != name else None,
        features=signed(features | {"neon": True}),
        real_kinds=REAL_KINDS,
        has_fma=True,
        vector_bits=128,
        vector_registers=32,
        vector_abi="n",
        lanes=2,
        second_cache_bytes=1 << 20,
        prefetch_streams=12,
        needs_streaming_stores=False,
    )


def _named(option: str, host: Host | None) -> tuple[str, dict[str, bool]]:
    """LLVM's processor and features for a value such as `neoverse-v1+nosve` or `armv8.2-a+sve`."""
    base, *extensions = option.split("+")
    name, features = _NAMES.get(base, base), {}
    if name == "native" and host:
        # Linux may withhold SVE from a core that has it.
        name, features = host.name, {"sve": False, "sve2": False, **host.features}
    elif name in _CORES:
        features = _named(_CORES[name], None)[1]
    elif found := _ARCHITECTURE.fullmatch(name):
        is_nine = found[1] == "9"  # Armv9.0 is Armv8.5 with SVE2
        version = int(found[2] or 0) + 5 * is_nine
        added = " ".join(names for since, names in _VERSIONS.items() if since <= version)
        name, features = "generic", dict.fromkeys(added.split(), True)
        extensions[:0] = ["sve2"] * is_nine
    else:
        name = "generic"
    for extension in extensions:
        _apply(extension, features)
    return name, features


def _apply(extension: str, features: dict[str, bool]) -> None:
    if extension in _EXTENSIONS:
        features.update(dict.fromkeys(_EXTENSIONS[extension], True))
    elif removed := _EXTENSIONS.get(extension.removeprefix("no")):
        features.update({needs[0]: False for needs in _EXTENSIONS.values() if removed[0] in needs})
