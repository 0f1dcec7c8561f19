"""`/privacy`: the data of one user, across all guilds."""
