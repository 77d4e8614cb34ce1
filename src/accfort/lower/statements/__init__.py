"""The statements, variables and procedures of device code."""
