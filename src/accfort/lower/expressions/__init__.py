"""Expressions, designators and calls."""
