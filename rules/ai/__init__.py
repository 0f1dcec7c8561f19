"""The computer opponent: search over legal actions, and the forecasts and difficulty ratings built on it."""
