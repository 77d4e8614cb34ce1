"""What gfortran's module files do not record, in the form that rides in their gzip comment."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field, fields

from accfort.fortran.semantics.symbols import Routine

MAGIC = b"accfort-facts "  # stored in users' module files, so it cannot change
VERSION = 2


class MetadataError(ValueError):
    """The text completes the sentence "the module file ..."."""


@dataclass
class Metadata:
    # Keyed by (defining module, name); the module of an external procedure is "".
    routines: dict[tuple[str, str], Routine] = field(default_factory=dict)
    # The clause of a `declare`, keyed by (module, variable) or ("/", common block).
    declares: dict[tuple[str, str], str] = field(default_factory=dict)
    # A CUDA Fortran attribute, keyed by module and `variable`, `type%part` or `procedure(dummy)`.
    cuda_data: dict[tuple[str, str], str] = field(default_factory=dict)
    # A procedure's CUDA Fortran attribute, keyed as routines are.
    cuda_procedures: dict[tuple[str, str], str] = field(default_factory=dict)
    # What a file needs to inline the module's own routines, by symbol. It is not carried forward,
    # and it may be dropped or ignored without harm.
    bodies: dict[str, str] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return (
            bool(self.cuda_procedures)
            or bool(self.cuda_data)
            or bool(self.routines or self.declares)
        )

    def update(self, other: Metadata) -> None:
        self.routines.update(other.routines)
        self.declares.update(other.declares)
        self.cuda_data.update(other.cuda_data)
        self.cuda_procedures.update(other.cuda_procedures)

    def encode(self) -> bytes:
        """The same metadata always give the same bytes, so that `make` sees no change."""
        document = {
            "version": VERSION,
            "routines": [[*key, asdict(self.routines[key])] for key in sorted(self.routines)],
            "declares": [[*key, self.declares[key]] for key in sorted(self.declares)],
            "cuda_procedures": [[*key, said] for key, said in sorted(self.cuda_procedures.items())],
            "bodies": self.bodies,
            "cuda_data": [[*key, self.cuda_data[key]] for key in sorted(self.cuda_data)],
        }
        return MAGIC + json.dumps(document, sort_keys=True, separators=(",", ":")).encode("ascii")

    @staticmethod
    def decode(comment: bytes | None) -> Metadata:
        """No comment, or another program's, gives no metadata. Raises `MetadataError`."""
        if comment is None or not comment.startswith(MAGIC):
            return Metadata()
        known = {f.name for f in fields(Routine)}
        try:
            document = json.loads(comment[len(MAGIC) :])
            version = document["version"]
            if version <= VERSION:
                routines = {
                    (module, name): Routine(**{k: v for k, v in routine.items() if k in known})
                    for module, name, routine in document.get("routines", ())
                }
                declares = {
                    (module, name): clause for module, name, clause in document.get("declares", ())
                }
                cuda_data = {(m, name): said for m, name, said in document.get("cuda_data", ())}
                kinds = {(m, name): said for m, name, said in document.get("cuda_procedures", ())}
                return Metadata(
                    routines,
                    declares,
                    cuda_procedures=kinds,
                    cuda_data=cuda_data,
                    bodies=dict(document.get("bodies", {})),
                )
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise MetadataError("has damaged OpenACC metadata; recompile the module") from error
        raise MetadataError(
            f"has OpenACC metadata of version {version}, and this accfort reads up to version "
            f"{VERSION}; upgrade accfort, or recompile the module"
        )
