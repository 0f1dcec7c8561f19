"""Handlers of slash commands and components: each parses its input, builds a request and submits it."""
