"""The CPU that kernels are built for."""

from __future__ import annotations

from dataclasses import dataclass

import llvmlite.binding as llvm

from accfort.targets.settings import CodeSettings

# gfortran's names, where LLVM has others.
_CPU_NAMES = {"generic": "x86-64", "core-avx2": "haswell", "armv8-a": "generic"}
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


@dataclass(frozen=True)
class Processor:
    triple: str
    name: str
    features: tuple[str, ...]  # each starts with + or -
    vector_width: int | None

    @staticmethod
    def chosen_by(settings: CodeSettings) -> Processor:
        triple = llvm.get_process_triple()
        features: dict[str, bool] = {}
        if settings.cpu in (None, "native"):
            name = llvm.get_host_cpu_name()
            features = dict(llvm.get_host_cpu_features())
        else:
            name = _CPU_NAMES.get(settings.cpu or "", settings.cpu or "")
            levels = [level for level, cpus in _AVX_LEVELS.items() if name.startswith(cpus)]
            features = dict.fromkeys(levels, True)
        if triple.startswith("x86_64"):
            features["64bit"] = True
        listed = [f"{'+' if has else '-'}{feature}" for feature, has in sorted(features.items())]
        return Processor(triple, name, (*listed, *settings.features), settings.vector_width)

    def has(self, feature: str) -> bool:
        return next((f[0] == "+" for f in reversed(self.features) if f[1:] == feature), False)

    def can_fuse(self) -> bool:
        if not self.triple.startswith("x86_64"):
            return True
        implied = self.name.startswith((*_AVX_LEVELS["avx2"], "bdver")) or self.has("avx512f")
        is_refused = not self.has("fma") and "-fma" in self.features
        has_no_avx = not self.has("avx") and "-avx" in self.features
        return (implied or self.has("fma")) and not (is_refused or has_no_avx)

    def needed_features(self) -> list[str]:
        return [name for name in dict.fromkeys(f[1:] for f in self.features) if self.has(name)]

    def attributes(self, *tuning: str, width: int | None = None) -> str:
        """Only kernels and routines have these, so that a CPU that lacks them can say so."""
        text = (
            f'"target-cpu"="{self.name}" "target-features"="{",".join((*self.features, *tuning))}"'
        )
        if width := self.vector_width or width:
            text += f' "prefer-vector-width"="{width}"'
        return text
