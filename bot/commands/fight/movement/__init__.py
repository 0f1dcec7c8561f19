"""/move, and the panel for moving on a map."""
