"""Sending messages to Discord through the public API of discord.py."""
