"""The host's side of a directive: calls of the runtime, launches and registration."""
