"""CUDA Fortran's host code: launches, kernel loops and device data."""
