"""Runs the real `jubyo` process against a Discord server on loopback."""
