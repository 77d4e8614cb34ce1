"""The table of directives and clauses, and the grammar that is drawn from it."""
