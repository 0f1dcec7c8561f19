"""The entry points of the rules: action specs, dispatch, legal actions and the default NPC policy."""
