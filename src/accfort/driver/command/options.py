"""Every option that accfort looks at. The parser, `--help` and docs/options.md walk this table.

An option that is not here goes to gfortran as it is.
"""

from __future__ import annotations


class Option:
    """One row.

    `usage` is also the syntax: `-c` stands alone, `-o <file>` takes a value that is joined to
    it or follows it, `-march=<cpu>` takes a joined one, and `-g[<level>]` may take one. With
    `apart`, the value must follow as the next argument.
    """

    def __init__(
        self,
        usage: str,
        meaning: str,
        *,
        route: str = "flags",
        sets: dict[str, str] | None = None,
        becomes: str | None = None,
        refusal: str | None = None,
        apart: bool = False,
        values: dict[str, str] | None = None,
    ) -> None:
        self.usage = usage
        self.meaning = meaning
        self.route = route  # the list of the request that keeps it; "" if none does
        self.sets = sets or {}  # settings of the request; "{}" is the option's value
        self.becomes = becomes  # the options that it is read as
        self.refusal = refusal
        self.values = values  # how its value is respelled; then an `=` may come before that
        stem, bracket, _ = usage.partition("<")
        self.name = stem.split("[")[0].rstrip()
        self.may_join = bool(bracket) and not apart
        self.may_follow = stem.endswith(" ")


def _driver(usage: str, meaning: str, **sets: str) -> Option:
    """An option that accfort acts on, and does not pass on to gfortran."""
    return Option(usage, meaning, route="", sets=sets)


def _shared(usage: str, meaning: str, **sets: str) -> Option:
    return Option(usage, meaning, sets=sets)


def _dependency(usage: str, meaning: str, **sets: str) -> Option:
    return Option(usage, meaning, route="dependency_flags", sets=sets)


def _translated(usage: str, becomes: str) -> Option:
    meaning = f"`{becomes.replace('{}', usage[usage.find('<') :])}`" if becomes else "No effect"
    return Option(usage, meaning, becomes=becomes, apart=" " in usage)


def _refused(usage: str, reason: str) -> Option:
    return Option(usage, reason[0].upper() + reason[1:], refusal=reason)


def _promotion(family: str, old: int, new: int) -> Option:
    usage = f"-f{family}-{old}-{family}-{new}"
    return _shared(usage, f"`{family}({old})` is `{family}({new})`", **{f"{family}{old}": str(new)})


TARGETS = ("multicore", "host", "gpu", "simt")
# nvfortran's other words for `-acc=`, which ask for checks or for the default.
IDLE_TARGETS = ("autopar", "strict", "verystrict", "legacy", "wait", "noroutineseq")
STAGES = ("acc", "mapped", "gpu", "llvm", "ptx", "host")

# gfortran's options whose value may be the next argument, which is then no input file.
FOREIGN_WITH_VALUE = frozenset(
    """
    -A -B -T -e -u -z -Xlinker -Xassembler -Xpreprocessor -include -imacros -idirafter -iprefix
    -iquote -isysroot -isystem -iwithprefix -iwithprefixbefore -imultilib -dumpbase -dumpbase-ext
    -dumpdir -specs -wrapper -aux-info --param --sysroot
    """.split()  # noqa: SIM905
)

_ACTIONS = (
    _driver("-c", "Compile, but do not link", compile="on"),
    _driver("-S", "Write assembly; only for files without directives", assemble="on"),
    _driver(
        "-E", "Preprocess only, with `!@acc` and `!@cuf` lines turned into code", preprocess="on"
    ),
    _driver("-fsyntax-only", "Check the files, and write only their module files", check="on"),
    _driver("-o <file>", "Name the output; `-` is standard output", output="{}"),
    _driver(
        "-x <language>", "The language of the files that follow; `none` goes by suffix", x="{}"
    ),
    _shared("-shared", "Link a shared library", shared="on"),
    _shared("-r", "Join objects into one, without the runtime", partial="on"),
    Option("-l <library>", "Link with a library", route="libraries"),
    _shared("-L <folder>", "Look for libraries there"),
    _shared("-v", "Show the commands that are run", verbose="on"),
    _shared("-###", "Show what gfortran alone would run", query="on"),
    _shared("-w", "Print no warnings", quiet="on"),
    _driver("--help", "List these options", help="on"),
    _driver("--version", "Print the versions of accfort and its gfortran", version="on"),
    _driver(
        "--print-link-flags", "Print what a link by a C or C++ compiler needs", link_flags="on"
    ),
)

_OPENACC = (
    _driver("-acc", "Compile OpenACC directives, as is the default", acc="on"),
    _driver(
        "-facc-permissive",
        "Take nvfortran's liberties, each with a warning, as is the default",
        permissive="on",
    ),
    _driver("-fno-acc-permissive", "Hold to the standard's rules instead", permissive="off"),
    _driver(
        "-acc=<targets>",
        "The code to carry: any of `multicore`, `gpu`, `simt`",
        acc="on",
        targets="{}",
    ),
    _driver(
        "-gpu=<settings>",
        "`ccXY`, the oldest GPU to build for (`cc70`); `managed`, for allocatables",
        gpu="{}",
    ),
    _driver("-fopenacc", "The same as `-acc`", acc="on"),
    _driver("-noacc", "Treat directives as comments, and leave `_OPENACC` undefined", acc="off"),
    _driver("-fno-openacc", "The same as `-noacc`", acc="off"),
    _driver("-cuda", "Read all sources as CUDA Fortran, as `.cuf` and `.CUF` are", cuda="on"),
    _driver("-fsanitize=acc", "Report stale data, races and missing waits", sanitize="on"),
    _driver("-stdpar", "Make a kernel of each `do concurrent` loop", stdpar="on"),
    _driver("-stdpar=<targets>", "The same, with `-acc=<targets>`", stdpar="{}", targets="{}"),
    _driver(
        "-nostdpar", "Leave `do concurrent` outside regions to gfortran (default)", stdpar="off"
    ),
    _driver("-Minfo[=<topics>]", "Say what happened to each region and loop", remarks="on"),
    _driver(
        "-emit=<stage>",
        "Stop, and write `acc`, `mapped`, `gpu`, `llvm`, `ptx` or `host`",
        emit="{}",
    ),
)

_SOURCE = (
    _shared("-cpp", "Preprocess, whatever the suffix", cpp="on"),
    _shared("-nocpp", "Do not preprocess, whatever the suffix", cpp="off"),
    _shared("-fpreprocessed", "The files come from `-E`", preprocessed="on"),
    _shared("-D <macro>", "Define a macro; `_OPENACC` is 202506", define="{}"),
    _shared("-U <macro>", "Undefine a macro"),
    Option("-P", "With `-E`, write no line markers", route="listing_flags"),
    Option("-dM", "With `-E`, list the macros", route="listing_flags"),
    Option("-dD", "With `-E`, keep the macro definitions", route="listing_flags"),
    _shared("-I <folder>", "Look for includes and modules there", include="{}"),
    _shared("-J <folder>", "Write modules there, and look for them there", modules="{}"),
    Option(
        "-fintrinsic-modules-path <folder>",
        "Look for intrinsic modules there, after accfort's",
        sets={"intrinsic": "{}"},
        apart=True,
    ),
    _shared("-fintrinsic-modules-path=<folder>", "The same", intrinsic="{}"),
    _shared("-ffree-form", "Free form, whatever the suffix", form="free"),
    _shared("-ffixed-form", "Fixed form, whatever the suffix", form="fixed"),
    _shared("-ffixed-line-length-<n>", "The last column of fixed form, or `none`", columns="{}"),
    _shared(
        "-fpad-source", "A continued string takes blanks up to that column (default)", pad="on"
    ),
    _shared("-fd-lines-as-code", "In fixed form, `D` in column 1 is a blank", d_lines="on"),
    _shared("-fd-lines-as-comments", "It starts a comment", d_lines="off"),
    _shared("-fopenmp", "OpenMP in host code; `!$` lines are code", openmp="on"),
    _shared("-fimplicit-none", "No implicit typing", implicit_none="on"),
    _shared("-fbackslash", "A backslash in a string starts an escape", backslash="on"),
)

_DEPENDENCIES = (
    _dependency("-M", "Print make rules, and compile nothing", rules="on"),
    _dependency("-MM", "The same, without system files", rules="on"),
    _dependency("-MD", "Write make rules beside the output", depfile="on"),
    _dependency("-MMD", "The same, without system files", depfile="on"),
    _dependency("-MF <file>", "Write the rules there", depfile_name="{}"),
    _dependency("-MT <target>", "Name the rule's target", target="{}"),
    _dependency("-MQ <target>", "The same, quoted for make", quoted_target="{}"),
    _dependency("-MP", "Add an empty rule for each include and module", phony="on"),
    _dependency("-MG", "With `-M`, take missing headers to be generated"),
)

_KINDS = (
    _shared("-fdefault-integer-8", "Default integers and logicals have kind 8", integer="8"),
    *(
        _shared(f"-fdefault-real-{kind}", f"Default reals have kind {kind}", real=str(kind))
        for kind in (8, 10, 16)
    ),
    _shared("-fdefault-double-8", "`double precision` keeps kind 8", double="8"),
    _promotion("integer", 4, 8),
    *(_promotion("real", old, new) for old in (4, 8) for new in (4, 8, 10, 16) if new != old),
    _shared("-funderscoring", "External names end in an underscore (default)", underscore="on"),
    _shared("-fsecond-underscore", "Names with an underscore get two", second_underscore="on"),
    _shared("-fpack-derived", "Derived types have no padding", pack_derived="on"),
    _shared(
        "-fshort-enums", "Enumerators have the least kind; device code refuses them", enums="on"
    ),
    _shared(
        "-fcoarray=<mode>",
        "With `lib`, device code refuses types with pointer or allocatable components",
        coarray="{}",
    ),
    _shared("-falign-commons", "Common blocks are padded (default)", align_commons="on"),
    _shared("-ff2c", "f2c's calling convention; only for files without directives", f2c="on"),
    _shared("-finit-local-zero", "Local variables start as zero, in device code too", init="zero"),
    *(
        _shared(f"-finit-{type}=<value>", f"Those of type {type} start so", init=f"{type}={{}}")
        for type in ("integer", "real", "logical", "character")
    ),
    _shared("-finit-derived", "So do their components", init="derived=on"),
    _shared("-fautomatic", "Local variables are on the stack (default)", automatic="on"),
    _shared("-frecursive", "Large local arrays are too (default)", recursive="on"),
    _shared("-fmax-stack-var-size=<n>", "Larger local arrays are static", stack_limit="{}"),
)

_CODE = (
    _shared("-O[<level>]", "`0` to `3`, `s`, `g` or `fast`; kernels default to `2`", level="{}"),
    _shared("-ffast-math", "Allow changes in rounding; assume no NaN or infinity", fast_math="on"),
    _shared("-fprotect-parens", "Keep parentheses (default, except at `-Ofast`)", parens="on"),
    _shared("-ffp-contract=<mode>", "`off` forbids fused multiply-add", contract="{}"),
    _shared("-ffpe-trap=<exceptions>", "Stop at these floating-point exceptions", traps="{}"),
    _driver(
        "-fno-vector-math", "Call only the scalar `exp`, `log`, …, not libmvec's", vector_math="off"
    ),
    _shared("-fwrapv", "Integer overflow wraps around", wrap="on"),
    _shared("-g[<level>]", "Line tables for debuggers and profilers", debug="{}"),
    _shared("-fdebug-prefix-map=<old=new>", "Rename a folder in them", prefix_maps="{}"),
    _shared("-ffile-prefix-map=<old=new>", "The same", prefix_maps="{}"),
    _shared("-fcheck=<checks>", "`bounds` or `all` checks subscripts and shapes", checks="{}"),
    _shared("-fbounds-check", "The same as `-fcheck=bounds`", checks="bounds"),
    _shared("-march=<cpu>", "The CPU to build for; kernels default to this one", arch="{}"),
    _shared("-mcpu=<cpu>", "The same, on Arm", cpu="{}"),
    _shared("-mprefer-vector-width=<bits>", "The widest vectors to use", vector_width="{}"),
    _shared("-m<feature>", "Turn a CPU feature on or off: `-mavx2`, `-mno-fma`", machine="{}"),
)

_CPUS = {
    "host": "native",
    "px": "x86-64",
    "x64": "x86-64",
    "skylake": "skylake-avx512",
    "icelake": "icelake-server",
    "zen": "znver1",
    **{f"zen{number}": f"znver{number}" for number in range(2, 6)},
}

_TRAPS = {
    "fp": "invalid,zero,overflow",
    "inv": "invalid",
    "divz": "zero",
    "ovf": "overflow",
    "unf": "underflow",
    "denorm": "denormal",
}

# Advice to nvfortran's optimizer, or its defaults. None changes what a valid program does.
_WITHOUT_EFFECT = """
    -Mlarge_arrays -Minform=<level> -Mneginfo[=<topics>] -Mvect[=<settings>] -Mnovect
    -Munroll[=<settings>] -Mnounroll -Minline[=<settings>] -Mnoinline -Mautoinline -Mnoautoinline
    -Mipa[=<settings>] -Mnoipa -Mlre -Mnolre -Mpre -Mnopre -Mprefetch[=<settings>] -Mnoprefetch
    -Mcache_align -Mdalign -Mfprelaxed[=<settings>] -Mnofprelaxed -Mfpapprox -Mnofpapprox -Mnoflushz
    -Mnodaz -Mnoframe -Mallocatable=03 -Mstandard -Mnostandard -Mchkstk -Mnomain -Mdwarf2 -Mdwarf3
    -Mllvm -Knoieee -Ktrap=none -notraceback
    """.split()  # noqa: SIM905

_NVFORTRAN = (
    _translated("-module <folder>", "-J{}"),
    _translated("-ta=multicore", "-acc=multicore"),
    _translated("-ta=host", "-acc=host"),
    _translated("-ta=tesla", "-acc=gpu"),
    _translated("-ta=nvidia", "-acc=gpu"),
    _translated("-ta=tesla:<settings>", "-acc=gpu -gpu={}"),
    _translated("-ta=nvidia:<settings>", "-acc=gpu -gpu={}"),
    _translated("-ta=tesla,<settings>", "-acc=gpu -gpu={}"),
    _translated("-ta=nvidia,<settings>", "-acc=gpu -gpu={}"),
    _translated("-target=multicore", "-acc=multicore"),
    _translated("-target=gpu", "-acc=gpu"),
    _translated("-Mcuda", "-cuda"),
    _translated("-Mcuda=<settings>", "-cuda -gpu={}"),
    _translated("-fast", "-O3"),
    _translated("-fastsse", "-O3"),
    _translated("-gopt", "-g"),
    Option(
        "-tp <cpu>", "`-march=`, with gcc's name for that CPU", becomes="-march={}", values=_CPUS
    ),
    _translated("-mp", "-fopenmp"),
    _translated("-mp=multicore", "-fopenmp"),
    _translated("-mp=nonuma", "-fopenmp"),
    _translated("-mp=align", "-fopenmp"),
    _translated("-nomp", "-fno-openmp"),
    _translated("-r8", "-fdefault-real-8 -fdefault-double-8"),
    _translated("-Mr8", "-fdefault-real-8 -fdefault-double-8"),
    _translated("-i8", "-fdefault-integer-8"),
    _translated("-Mi8", "-fdefault-integer-8"),
    _translated("-r4", "-fno-default-real-8 -fno-default-double-8"),
    _translated("-Mnor8", "-fno-default-real-8 -fno-default-double-8"),
    _translated("-i4", "-fno-default-integer-8"),
    _translated("-Mnoi8", "-fno-default-integer-8"),
    _translated("-Mpreprocess", "-cpp"),
    _translated("-Mfree", "-ffree-form"),
    _translated("-Mfreeform", "-ffree-form"),
    _translated("-Mfixed", "-ffixed-form"),
    _translated("-Mnofree", "-ffixed-form"),
    _translated("-Mnofreeform", "-ffixed-form"),
    _translated("-Mdlines", "-fd-lines-as-code"),
    _translated("-Mnodlines", "-fd-lines-as-comments"),
    _translated("-Mcray=pointer", "-fcray-pointer"),
    _translated("-Msecond_underscore", "-fsecond-underscore"),
    _translated("-Mnosecond_underscore", "-fno-second-underscore"),
    _translated("-Mextend", "-ffixed-line-length-132"),
    _translated("-Mdclchk", "-fimplicit-none"),
    _translated("-Mnodclchk", "-fno-implicit-none"),
    _translated("-Mbackslash", "-fno-backslash"),
    _translated("-Mnobackslash", "-fbackslash"),
    _translated("-Mrecursive", "-frecursive"),
    _translated("-Msave", "-fno-automatic"),
    _translated("-Mnosave", "-fautomatic"),
    _translated("-Mbounds", "-fcheck=bounds"),
    _translated("-Mnobounds", "-fcheck=no-bounds"),
    _translated("-Mchkptr", "-fcheck=pointer"),
    _translated("-Mstack_arrays", "-fstack-arrays"),
    _translated("-Mnostack_arrays", "-fno-stack-arrays"),
    _translated("-Mframe", "-fno-omit-frame-pointer"),
    _translated("-Minit-real=<value>", "-finit-real={}"),
    _translated("-Minit-integer=<value>", "-finit-integer={}"),
    _translated("-Mbyteswapio", "-fconvert=swap"),
    _translated("-byteswapio", "-fconvert=swap"),
    _translated("-Mnofma", "-ffp-contract=off"),
    _translated("-Mfma", "-ffp-contract=fast"),
    _translated("-Kieee", "-fno-fast-math -fno-vector-math"),
    Option(
        "-Ktrap=<exceptions>",
        "`-ffpe-trap=`, with gfortran's names",
        becomes="-ffpe-trap={}",
        values=_TRAPS,
    ),
    _translated("-KPIC", "-fPIC"),
    _translated("-Kpic", "-fPIC"),
    _translated("-static-nvidia", "-static-libgfortran"),
    _translated("-Bstatic_pgi", "-static-libgfortran"),
    _translated("-c++libs", "-lstdc++"),
    _translated("-pgc++libs", "-lstdc++"),
    _translated("-V", "--version"),
    _translated("-traceback", "-fbacktrace"),
    _translated("-cudalib=nvtx", ""),  # the runtime has that module
    *(_translated(usage, "") for usage in _WITHOUT_EFFECT),
)

_NO_EQUAL = "an nvfortran option with no equal here; leave it out"
_REFUSED = (
    _refused("-cudalib[<…>]", "NVIDIA's libraries, such as cuBLAS and cuFFT, are not supported"),
    _refused("-Mcudalib[<…>]", "NVIDIA's libraries are not supported"),
    _refused("-ta=<…>", "write `-acc=gpu`, with the settings in `-gpu=`"),
    _refused("-mp=<…>", "only host OpenMP is supported; use `-fopenmp`"),
    _refused("-Mflushz", "only `-Ofast` flushes tiny numbers to zero"),
    _refused("-Mdaz", "only `-Ofast` flushes tiny numbers to zero"),
    _refused("-Mconcur[<…>]", "loops are not shared out unasked; use directives or `-stdpar`"),
    _refused("-nvmalloc", _NO_EQUAL),
    _refused("-i2", _NO_EQUAL),
    _refused("-m32", "only 64-bit programs are supported"),
    _refused("-mx32", "only 64-bit programs are supported"),
    _refused("-M<…>", _NO_EQUAL),
    _refused("-K<…>", _NO_EQUAL),
)

SECTIONS = {
    "What to do": _ACTIONS,
    "OpenACC and CUDA Fortran": _OPENACC,
    "Reading sources": _SOURCE,
    "Make rules": _DEPENDENCIES,
    "Kinds and layout, for host and device code": _KINDS,
    "Code generation, for host and device code": _CODE,
    "nvfortran's options, and what they are read as": _NVFORTRAN,
    "Refused": _REFUSED,
}
