"""accfort, a compiler for OpenACC and CUDA Fortran."""

__version__ = "0.2.0"
