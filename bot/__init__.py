"""The Discord bot: commands, sessions, persistence and rendering, built on the `rules` package."""
