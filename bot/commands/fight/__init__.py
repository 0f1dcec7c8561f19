"""Commands and panels for playing a fight."""
