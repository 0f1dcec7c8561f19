"""The `/library` commands."""
