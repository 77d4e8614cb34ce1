"""What the steps of one command share."""

from __future__ import annotations

from accfort.driver.command.request import Request
from accfort.driver.files import Workspace
from accfort.driver.processes import Runner
from accfort.driver.toolchain import Runtime

OPENACC_VERSION = 202506


class Invocation:
    def __init__(
        self,
        request: Request,
        workspace: Workspace,
        runner: Runner,
        gfortran: str,
        runtime: Runtime,
    ) -> None:
        self.request = request
        self.workspace = workspace
        self.runner = runner
        self.gfortran = gfortran
        self.runtime = runtime

    def fortran_command(self, *, recursive: bool = True) -> list[str]:
        """gfortran with the user's options. Ours come first, so that the user's win."""
        request = self.request
        command = [self.gfortran, "-fintrinsic-modules-path", self.runtime.modules]
        if request.openacc:
            if "_OPENACC" not in (macro.partition("=")[0] for macro in request.every("define")):
                command.append(f"-D_OPENACC={OPENACC_VERSION}")
        if recursive and request.puts_arrays_on_stack:
            command.append("-frecursive")
        if request.may_offload:  # so that the runtime sees each packed argument
            command.append("-fno-inline-arg-packing")
        return command + request.flags

    @property
    def module_output(self) -> str:
        return self.request.last("modules") or "."

    @property
    def intrinsic_folders(self) -> list[str]:
        gfortrans = self.runtime.setting("intrinsic_modules")
        return [self.runtime.modules, *self.request.every("intrinsic"), gfortrans]

    def include_folders(self, source_folder: str) -> list[str]:
        return [source_folder, *self.request.every("include"), *self.intrinsic_folders]

    def module_folders(self, source_folder: str) -> list[str]:
        return [".", source_folder, *self.request.every("include"), *self.request.every("modules")]
