"""From a file's text to its statements, each of a known kind."""
