"""Messages about a fight in progress: the board, panels, prompts and errors."""
