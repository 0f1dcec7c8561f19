"""The pictures of a battle map and of a chase. `picture` and `chase_track` are the entry points."""
