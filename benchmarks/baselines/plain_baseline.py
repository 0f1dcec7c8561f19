"""The plain baseline, a conventionally written combat bot.

Each action loads the fight and its fighters through the async ORM, updates one, commits, and edits the board.
"""

import random
from pathlib import Path

import discord
from discord import app_commands
from sqlalchemy import ForeignKey, event
from sqlalchemy.engine.interfaces import DBAPIConnection
from sqlalchemy.ext.asyncio import async_sessionmaker, create_async_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from benchmarks.baselines.floor_baseline import DURABILITY_PRAGMAS

BODY_PARTS = ("head", "torso", "left arm", "right arm", "left leg", "right leg")
CONDITIONS = ("unhurt", "scratched", "lightly wounded", "badly wounded", "down")


class Base(DeclarativeBase):
    pass


class Fighter(Base):
    __tablename__ = "fighter"

    id: Mapped[int] = mapped_column(primary_key=True)
    channel: Mapped[int] = mapped_column(ForeignKey("fight.channel"), index=True)
    name: Mapped[str]
    side: Mapped[int]
    brawl: Mapped[int]
    acrobatics: Mapped[int]
    power: Mapped[int]
    armour: Mapped[int]
    damage: Mapped[int] = mapped_column(default=0)
    attacks_faced: Mapped[int] = mapped_column(default=0)


class Fight(Base):
    __tablename__ = "fight"

    channel: Mapped[int] = mapped_column(primary_key=True)
    board: Mapped[int | None]
    fighters: Mapped[list[Fighter]] = relationship(lazy="joined", order_by=Fighter.id)


def create_fighter(number: int, rng: random.Random) -> Fighter:
    return Fighter(
        name=f"fighter {number}",
        side=number % 2,
        brawl=rng.randint(0, 30),
        acrobatics=rng.randint(0, 30),
        power=rng.randint(6, 14),
        armour=rng.randint(0, 5),
    )


def resolve_attack(attacker: Fighter, target: Fighter, rng: random.Random) -> discord.Embed:
    chance, roll = 50 + attacker.brawl - target.acrobatics, rng.randint(1, 100)
    embed = discord.Embed(
        title=f"{attacker.name} attacks {target.name}", description=f"Rolled {roll} against {chance}%"
    )
    target.attacks_faced += 1  # Makes a miss write to the database too.
    if roll <= chance:
        damage = attacker.power - target.armour
        target.damage += damage
        embed.add_field(name=f"Hit: {rng.choice(BODY_PARTS)}", value=f"{attacker.power} - {target.armour} = {damage}")
    return embed


def render_board(fight: Fight) -> discord.Embed:
    lines: dict[int, list[str]] = {}
    for fighter in fight.fighters:
        condition = CONDITIONS[min(fighter.damage // 10, len(CONDITIONS) - 1)]
        lines.setdefault(fighter.side, []).append(f"**{fighter.name}** {condition}")
    embed = discord.Embed(title="Fight")
    for side, members in lines.items():
        embed.add_field(name=f"Side {side + 1}", value="\n".join(members))
    return embed


def apply_pragmas(connection: DBAPIConnection, _: object) -> None:
    cursor = connection.cursor()
    for pragma in DURABILITY_PRAGMAS:
        cursor.execute(pragma)
    cursor.close()


class PlainBot(discord.Client):
    def __init__(self, database_path: Path, seed: int = 0) -> None:
        super().__init__(intents=discord.Intents(guilds=True), max_messages=None)
        # SQLite allows one writer. A pool of one connection serializes actions, so none finds the database locked.
        self._engine = create_async_engine(f"sqlite+aiosqlite:///{database_path}", pool_size=1, max_overflow=0)
        event.listen(self._engine.sync_engine, "connect", apply_pragmas)
        session_factory = async_sessionmaker(self._engine, expire_on_commit=False)
        rng = random.Random(seed)
        self.tree = app_commands.CommandTree(self)

        @self.tree.command(name="start")
        async def handle_start(interaction: discord.Interaction, fighters: int) -> None:
            fight = Fight(
                channel=interaction.channel_id, fighters=[create_fighter(index, rng) for index in range(fighters)]
            )
            async with session_factory() as session:
                session.add(fight)
                await session.commit()
                fight.board = (await interaction.response.send_message(embed=render_board(fight))).message_id
                await session.commit()

        @self.tree.command(name="attack")
        async def handle_attack(interaction: discord.Interaction, attacker: str, target: str) -> None:
            async with session_factory.begin() as session:
                fight = await session.get_one(Fight, interaction.channel_id)
                fighters_by_name = {fighter.name: fighter for fighter in fight.fighters}
                result = resolve_attack(fighters_by_name[attacker], fighters_by_name[target], rng)
            await interaction.response.send_message(embed=result)
            if fight.board is not None:
                channel = self.get_partial_messageable(fight.channel)
                await channel.get_partial_message(fight.board).edit(embed=render_board(fight))

    async def setup_hook(self) -> None:
        async with self._engine.begin() as connection:
            await connection.run_sync(Base.metadata.create_all)

    async def close(self) -> None:
        await super().close()
        await self._engine.dispose()
