"""The host side of CUDA Fortran, of which gfortran knows nothing."""
