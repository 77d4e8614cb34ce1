"""Declarations and scopes: from a name to its symbol, and from a text to its expression."""
