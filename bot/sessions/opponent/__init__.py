"""The computer opponent in a live fight: which sides it plays, its worker processes, and its turns."""
