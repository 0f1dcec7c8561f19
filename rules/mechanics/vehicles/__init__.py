"""The handlers of vehicle and chase actions (V)."""
