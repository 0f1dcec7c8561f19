"""Prepares what a session publishes: the messages of a step, body diagrams, outcomes and access notices."""
