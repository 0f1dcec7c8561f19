"""Play by post: queued actions, reminders by direct message, and the timers of one fight."""
