"""Benchmarks of the bot, compared with two baseline bots."""
