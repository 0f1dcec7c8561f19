"""Combat manoeuvres, by command and by panel."""
