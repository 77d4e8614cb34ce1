"""What `-fsanitize=acc` adds to kernels."""
