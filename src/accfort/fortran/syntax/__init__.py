"""The shape of expressions and of program units, before any name is looked up."""
