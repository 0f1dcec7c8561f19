"""Commands that need no fight: rolls, checks and the manual."""
