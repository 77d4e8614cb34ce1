"""Typed statements: whole for device code, and as a skeleton for host code."""
