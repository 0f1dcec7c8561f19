"""Action handlers and the game mechanics that they share."""
