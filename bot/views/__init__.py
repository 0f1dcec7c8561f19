"""Pure functions that render what a viewer may see as messages. No view computes a rule."""
