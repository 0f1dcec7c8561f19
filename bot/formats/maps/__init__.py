"""Map files: text, pictures and Universal VTT. `importing.read_map` is the entry point."""
