"""Expensive work outside the event loop, queued per server."""
