"""The `/setup` commands, for guild managers."""
