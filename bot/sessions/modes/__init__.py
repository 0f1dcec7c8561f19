"""The access policy of each mode, and the requests of matches: arena fights and duels, which have no GM."""
