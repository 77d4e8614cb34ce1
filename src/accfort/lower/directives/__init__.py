"""Clauses, and the directives of device code."""
