"""Host code's directives, whose variables the host supplies."""
