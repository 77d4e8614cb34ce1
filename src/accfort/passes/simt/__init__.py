"""Passes that let a CPU run the GPU form."""
