"""`/arena` and `/duel`: fights with no GM."""
