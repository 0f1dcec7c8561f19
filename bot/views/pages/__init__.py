"""Messages outside a fight: characters, the library, the manual, rolls and settings."""
