"""The command line: the table of options, and what they mean."""
