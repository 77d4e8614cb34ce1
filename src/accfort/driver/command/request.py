"""The command line, parsed by the option table."""

from __future__ import annotations

import os
import re

from accfort.driver.command.gpu_settings import MEMORY_MODES, check_gpu_setting
from accfort.driver.command.options import (
    FOREIGN_WITH_VALUE,
    IDLE_TARGETS,
    SECTIONS,
    STAGES,
    TARGETS,
    Option,
)
from accfort.driver.failure import Failure

_OPTIONS = [option for section in SECTIONS.values() for option in section]
_WHOLE = {option.name: option for option in _OPTIONS if option.name == option.usage}
_FOLLOWED = {option.name: option for option in _OPTIONS if option.may_follow}
_JOINED = sorted((o for o in _OPTIONS if o.may_join), key=lambda option: -len(option.name))
_MOST_RESPONSE_FILES = 2000

# The setting of each option that stops before the link, earliest stop first.
_GOALS = ("rules", "preprocess", "emit", "check", "assemble", "compile")


class Input:
    def __init__(self, path: str, language: str | None) -> None:
        self.path = path
        self.language = language  # from -x


class Request:
    def __init__(self) -> None:
        self.inputs: list[Input] = []
        self.flags: list[str] = []  # for every run of gfortran
        self.dependency_flags: list[str] = []
        self.listing_flags: list[str] = []  # only for the user's own -E
        self.libraries: list[str] = []
        self.link_line: list[str | Input] = []  # flags, libraries and inputs, in their order
        self._settings: dict[str, list[str]] = {}

    def every(self, setting: str) -> list[str]:
        return self._settings.get(setting, [])

    def last(self, setting: str) -> str | None:
        return self._settings[setting][-1] if setting in self._settings else None

    def on(self, setting: str, *, default: bool = False) -> bool:
        value = self.last(setting)
        return default if value is None else value != "off"

    @property
    def goal(self) -> str:
        return next((goal for goal in _GOALS if self.on(goal)), "link")

    @property
    def openacc(self) -> bool:
        return self.on("acc", default=True)

    @property
    def managed(self) -> bool:
        """As with nvfortran, it is the default where `do concurrent` may run on a GPU."""
        said = (MEMORY_MODES.get(s) for s in reversed(",".join(self.every("gpu")).split(",")))
        by_default = self.on("stdpar") and self.last("stdpar") not in ("multicore", "host")
        return next((mode for mode in said if mode is not None), by_default)

    @property
    def may_offload(self) -> bool:
        return self.openacc or self.on("stdpar")

    @property
    def puts_arrays_on_stack(self) -> bool:
        """Otherwise large local arrays are static, and threads would share them."""
        return (
            self.may_offload and self.on("automatic", default=True) and not self.on("stack_limit")
        )

    @property
    def offloads_openmp(self) -> bool:
        """Whether OpenMP's target directives are meant for a device."""
        said = [flag for flag in self.flags if flag.startswith("-foffload=")]
        return self.on("openmp") and said[-1:] != ["-foffload=disable"]

    def read(self, arguments: list[str]) -> None:
        pending = arguments[::-1]
        while pending:
            word = pending.pop()
            if word == "-" or not word.startswith("-"):
                language = self.last("x")
                self.inputs.append(Input(word, None if language == "none" else language))
                self.link_line.append(self.inputs[-1])
            elif word in FOREIGN_WITH_VALUE:
                self._keep("flags", [word, _value_after(word, pending)])
            elif word in _WHOLE:
                self._apply(_WHOLE[word], [word], "")
            elif word in _FOLLOWED:
                value = _value_after(word, pending)
                self._apply(_FOLLOWED[word], [word, value], value)
            elif word.startswith("-fno-") and (switch := _WHOLE.get("-f" + word[5:])):
                for setting in switch.sets:
                    self._settings.setdefault(setting, []).append("off")
                self._keep(switch.route, [word])
            elif option := next((o for o in _JOINED if word.startswith(o.name)), None):
                self._apply(option, [word], word[len(option.name) :])
            else:
                self._keep("flags", [word])

    def _apply(self, option: Option, words: list[str], value: str) -> None:
        if option.refusal:
            raise Failure(f"'{words[0]}': {option.refusal.replace('`', chr(39))}")
        if option.values is not None:
            value = ",".join(option.values.get(part, part) for part in value.lstrip("=").split(","))
        if option.becomes is not None:
            self.read([word.replace("{}", value) for word in option.becomes.split()])
            return
        for setting, template in option.sets.items():
            self._settings.setdefault(setting, []).append(template.replace("{}", value))
        self._keep(option.route, words)

    def _keep(self, route: str, words: list[str]) -> None:
        if route:
            getattr(self, route).extend(words)
        if route in ("flags", "libraries"):
            self.link_line.extend(words)


def parse(arguments: list[str]) -> Request:
    request = Request()
    request.read(_with_response_files_read(arguments))
    for targets in request.every("targets"):
        for target in targets.split(","):
            if target not in IDLE_TARGETS:
                _check_choice("-acc=", target, TARGETS)
    for settings in request.every("gpu"):
        for setting in settings.split(","):
            check_gpu_setting(setting)
    for stage in request.every("emit"):
        _check_choice("-emit=", stage, STAGES)
    for word in request.flags:
        if word.startswith("-fsanitize=") and "acc" in word.partition("=")[2].split(","):
            raise Failure(f"'{word}': give '-fsanitize=acc' as an option of its own")
    return request


def _value_after(word: str, pending: list[str]) -> str:
    if not pending:
        raise Failure(f"'{word}' needs a value")
    return pending.pop()


def _check_choice(option: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise Failure(f"'{option}{value}' is unknown; choose from {', '.join(choices)}")


def _with_response_files_read(arguments: list[str]) -> list[str]:
    words: list[str] = []
    pending = arguments[::-1]
    files_read = 0
    while pending:
        word = pending.pop()
        # As in gcc, an @ that names no file is an ordinary argument.
        if not (word.startswith("@") and os.path.isfile(word[1:])):
            words.append(word)
            continue
        files_read += 1
        if files_read > _MOST_RESPONSE_FILES:
            raise Failure(f"too many response files; does '{word[1:]}' name itself?")
        with open(word[1:], "rb") as file:
            pending += _split_response(os.fsdecode(file.read()))[::-1]
    return words


def _split_response(text: str) -> list[str]:
    """gcc's rules: both kinds of quotes group, and a backslash escapes even inside them."""
    quoted = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""

    def unquote(match: re.Match[str]) -> str:
        piece = match[0] if match[0][0] == "\\" else match[0][1:-1]
        return re.sub(r"(?s)\\(.)", r"\1", piece)

    words = re.findall(rf"(?s)(?:{quoted}|\\.|\S)+", text)
    return [re.sub(rf"(?s){quoted}|\\.", unquote, word) for word in words]
