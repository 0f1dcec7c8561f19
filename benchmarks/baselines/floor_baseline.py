"""The floor baseline, a minimal durable command: insert one row, commit, and reply with a constant."""

from pathlib import Path

import aiosqlite
import discord
from discord import app_commands

DURABILITY_PRAGMAS = ("PRAGMA journal_mode=WAL", "PRAGMA synchronous=FULL")


class FloorBot(discord.Client):
    def __init__(self, database_path: Path) -> None:
        super().__init__(intents=discord.Intents(guilds=True), max_messages=None)
        self._database = aiosqlite.connect(database_path)
        self.tree = app_commands.CommandTree(self)

        @self.tree.command(name="attack")
        @app_commands.rename(as_="as")
        async def handle_attack(
            interaction: discord.Interaction,
            target: str,
            as_: str | None = None,
            weapon: str | None = None,
            aim: str | None = None,
            mode: str | None = None,
            distance: int | None = None,
        ) -> None:
            await self._database.execute("INSERT INTO attack VALUES (?, ?)", (interaction.id, target))
            await self._database.commit()
            await interaction.response.send_message("Done.")

    async def setup_hook(self) -> None:
        await self._database
        schema = "CREATE TABLE IF NOT EXISTS attack (id INTEGER PRIMARY KEY, target TEXT NOT NULL)"
        await self._database.executescript(";".join([*DURABILITY_PRAGMAS, schema]))

    async def close(self) -> None:
        await super().close()
        await self._database.close()
