"""Makes an outer loop's iterations the vector lanes."""
