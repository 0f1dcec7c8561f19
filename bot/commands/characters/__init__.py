"""The `/character` and `/party` commands."""
