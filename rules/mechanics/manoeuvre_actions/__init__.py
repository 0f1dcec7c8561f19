"""The handlers that use a manoeuvre, attack an area, or draw the fire of a watcher (X)."""
