"""The statements and variables of device code."""
