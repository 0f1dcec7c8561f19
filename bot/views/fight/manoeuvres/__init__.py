"""The manoeuvre panel, and the text that it shares with autocomplete and /odds."""
