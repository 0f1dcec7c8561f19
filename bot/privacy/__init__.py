"""Erasure in a running bot: at a user's or a manager's request, and after the bot has left a guild."""
