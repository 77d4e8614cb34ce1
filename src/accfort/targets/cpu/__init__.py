"""The CPU form of kernels."""
