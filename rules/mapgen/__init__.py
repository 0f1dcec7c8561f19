"""Sources of battle maps: the built-in ones, a blank grid and seeded generators."""
