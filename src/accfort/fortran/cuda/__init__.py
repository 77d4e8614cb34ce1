"""What CUDA Fortran adds to the language."""
