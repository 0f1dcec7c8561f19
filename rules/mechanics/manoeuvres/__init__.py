"""The manoeuvres that a fighter has, and what their effects do to a target (X)."""
