"""The rules of fighters on a battle map (M1 to M7)."""
