"""Dice sources and dice expressions."""
