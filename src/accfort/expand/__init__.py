"""The user's source, with each directive replaced as the IR says."""
