"""Rendering of events: results, details and replays."""
