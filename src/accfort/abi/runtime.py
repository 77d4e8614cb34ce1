"""The compiler's copy of runtime/include/accfort.h. Every field of the structs here is 8 bytes."""

from __future__ import annotations

from typing import NamedTuple

ABI_VERSION = 1
LANGUAGE_SHIFT = 24  # in a place's `column`
AT_MOST = 8  # in a launch's `automatic`

ASYNC_NOVAL = -1
ASYNC_SYNC = -2
WAIT_ALL = -1
NO_DEVICE_NUM = -(1 << 63)
ANY_GRID = -(1 << 63)
FORM_CPU, FORM_SIMT, FORM_PTX = 1, 2, 4

_FLAGS = """to from present no_create devptr device_resident reduction init_zero if_present implicit
    always_to always_from capture readonly delete ptr_and_obj managed_devptr private gang_private
    worker_private vector_private attach unmodified follow saved link"""
MAP_FLAGS = {name: 1 << bit for bit, name in enumerate(_FLAGS.split())}
MAP_FLAGS |= {"members": 1 << 28, "exit_place": 1 << 29, "repointed": 1 << 30}
CUDA_FLAGS = {"cuda_variable": 1 << 26, "cuda_managed_variable": 1 << 27}  # of accfort_cuda.h


class Struct:
    def __init__(self, **words: int) -> None:
        """Each keyword is a field, with the number of words that it takes."""
        self.offsets: dict[str, int] = {}
        self.size = 0
        for name, count in words.items():
            self.offsets[name] = self.size
            self.size += 8 * count


STRUCTS = {
    "exiting_clause": Struct(exit=2, clause=4),
    "bound": Struct(lower=1, upper=1, step=1, extent=1, stride=1, start=1),
    "map": Struct(
        clause=1, base=1, element_size=1, rank=1, bounds=1, descriptor=1, descriptor_size=1,
        device=1,
    ),
    "directive": Struct(
        **{"place": 1, "enabled": 1, "async": 1}, wait_count=1, waits=1, wait_device=1,
        map_count=1, maps=1,
    ),
    "context": Struct(first_gang=1, end_gang=1, gangs=3, gang=3, memory=1),
    "launch_request": Struct(kernel=1, arguments=1, arguments_size=1, gangs=3, automatic=1, work=1),
    "walk": Struct(rank=1, chunk=1, widest=1, iterations=1, position=1, end=1, gap=1),
    "axis": Struct(lower=1, upper=1, step=1, first=1, last=1, count=1),
    "kernel": Struct(size=1, name=1, place=2, cpu=1, strict=1),
    "simt_context": Struct(
        thread=3, block=3, block_size=3, grid_size=3, dynamic_shared=1, dynamic_shared_bytes=1,
    ),
    "gpu_kernel": Struct(
        size=1, name=1, place=2, entry=1, simt=1, simt_per_thread=1, static_shared=1,
        most_threads=1, cache=1, stub=1, simt_is_strict=1,
    ),
    "gpu_request": Struct(
        kernel=1, arguments=1, arguments_size=1, grid=3, block=3, dynamic_shared=1,
    ),
    "object": Struct(
        abi=1, size=1, file=1, cpu_features=1, global_count=1, globals=1, forms=1, ptx=1,
        gpu_kernel_count=1, gpu_kernels=1,
    ),
}  # fmt: skip


class Function(NamedTuple):
    """What a runtime function takes before the arguments of its `fir.runtime` op."""

    context: bool = False
    place: bool = False
    returns: bool = True


STAND_IN_OFFSET = 16  # in an accfort_saved

FUNCTIONS = {
    "data_end": Function(place=True),
    "init": Function(place=True),
    "shutdown": Function(place=True),
    "set_device": Function(place=True),
    "set_default_async": Function(place=True),
    "walk_begin": Function(context=True),
    "prefetch": Function(),
    "ordered_begin": Function(context=True),
    "ordered_end": Function(context=True),
    "critical_begin": Function(),
    "critical_end": Function(),
    "scratch_push": Function(context=True),
    "scratch_pop": Function(context=True),
    "on_device": Function(context=True),
    "print_begin": Function(context=True, place=True),
    "print_item": Function(context=True),
    "print_end": Function(context=True),
    "temporary": Function(place=True),
    "release_temporary": Function(),
    "cuda_transfer": Function(place=True),
    "cuda_adopt": Function(place=True),
    "fetch": Function(place=True),
    "simt_barrier": Function(context=True, place=True),
    "simt_shuffle": Function(context=True, place=True),
    "simt_ballot": Function(context=True, place=True),
    "simt_poll": Function(context=True),
    "simt_on_device": Function(context=True),
    "cuda_configure": Function(place=True),
    "cuda_configuration": Function(place=True),
    "check_initial": Function(place=True),
    "check_lost": Function(place=True),
    "check_access": Function(place=True),
    "check_local": Function(place=True),
    "check_turn": Function(context=True),
    "stop": Function(place=True, returns=False),
    "fail": Function(place=True, returns=False),
}
