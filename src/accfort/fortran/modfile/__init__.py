"""gfortran's module files, and the metadata that accfort adds to them."""
