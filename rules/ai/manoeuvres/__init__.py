"""The evaluation of manoeuvres, area attacks and defences (X)."""
