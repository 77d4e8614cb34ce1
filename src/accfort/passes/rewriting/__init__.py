"""Ways to rewrite IR that several passes share."""
