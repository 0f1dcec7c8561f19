"""Geometry of a battle map: distance, reach, paths, lines of fire and sight. It knows nothing of fighters."""
