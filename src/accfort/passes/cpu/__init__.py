"""Passes that give a kernel to a team of CPU threads."""
