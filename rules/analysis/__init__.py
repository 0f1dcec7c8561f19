"""Read-only analysis of a fight: exact odds, the options to offer a user, and the best blows."""
