"""Symbols, types and typed expressions, with the rules that join them."""
