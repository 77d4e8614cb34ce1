"""Edits of the object files that gfortran makes."""
