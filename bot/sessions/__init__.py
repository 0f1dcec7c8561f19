"""Live fights, one per channel: authorization, locking, commits, timers and result delivery."""
