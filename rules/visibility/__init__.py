"""Hidden information: what each viewer may learn from a fight and its events."""
