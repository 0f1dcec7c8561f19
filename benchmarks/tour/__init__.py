"""The tour of every command, autocomplete and component."""
