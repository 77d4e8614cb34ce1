"""NVIDIA's GPUs since Volta. One file's PTX runs on all of them, and `simt` acts as one."""

from __future__ import annotations

from accfort.machine.description import Gpu

GPU = Gpu(
    triple="nvptx64-nvidia-cuda",
    index_bits=32,
    runs_in_warps=True,
    may_contract_freely=True,
    atomic_scope="device",
    address_constraint="l",
    exported_visibility="",
    debug_detail="LineTablesOnly",  # more would turn off the driver's optimizer
    warp_size=32,
    most_threads=1024,
    deepest_block=64,
    largest_grid=((1 << 31) - 1, 65535, 65535),
    shared_bytes=48 * 1024,
    parameter_bytes=4096,
    largest_on_stack=16 * 1024,
    usual_threads=128,
    ptx_versions={70: 63, 72: 63, 75: 63, 80: 70, 86: 71, 87: 74, 89: 78, 90: 78, 100: 86, 120: 87},
)
