"""The panel for moving on a map, and its buttons."""
