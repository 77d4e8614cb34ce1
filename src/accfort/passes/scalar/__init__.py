"""Passes on values and scalars, whatever loop they are in."""
