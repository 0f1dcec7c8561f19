"""The map of an HTML replay: its frames, and the script that draws them."""
