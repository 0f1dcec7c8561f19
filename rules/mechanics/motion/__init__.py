"""The motion of vehicles, which turns and attacks depend on. Their actions are in `rules.mechanics.vehicles`."""
