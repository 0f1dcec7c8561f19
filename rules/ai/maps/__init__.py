"""The computer opponent on a battle map."""
