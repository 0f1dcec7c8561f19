"""Holds, stances and smoke: the states that manoeuvres leave, and that other rules consult (X)."""
