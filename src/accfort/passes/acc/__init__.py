"""The passes that every form of a construct goes through, up to its outlining."""
