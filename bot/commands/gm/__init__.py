"""The `/gm` commands."""
