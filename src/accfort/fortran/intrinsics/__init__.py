"""Intrinsic procedures and modules: their table, types and constant values."""
