"""Strict code: it raises just the floating-point exceptions that the program's operations do.

Fast code computes both sides of a condition, fills idle lanes and hoists divisions, so the runtime
turns traps off while it runs. Strict code uses LLVM's constrained operations and scalar libm.

A file that is compiled with `-ffpe-trap=` has only strict code. But the option takes effect in the
main program, so any other file may meet traps too. Each of its functions has an unoptimized strict
twin, which the runtime picks while traps are on or the rounding mode is not to nearest.
"""
