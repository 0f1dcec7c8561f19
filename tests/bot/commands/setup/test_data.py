"""/setup export and /setup erase."""

import asyncio
import json

import pytest
from sqlalchemy import insert

from bot.interactions import file_chunks
from bot.sessions.requests import Requester, StartFight
from bot.store import guild_erasure, schema
from bot.store.codec import encode_document
from rules.core.errors import UserError
from rules.model import actions, rulebook
from rules.model.sheet import Sheet
from tests.support.game import read_files
from tests.support.guilds import create_other_guild, dump_tables


async def populate_guild(game, guild, owner):
    """Store a party character, a shared and an unshared template, and a secret roll for `owner` in `guild`."""
    scope = {"guild": guild.id, "owner": owner.id}

    async def insert_rows(connection):
        hero = {
            "key": "hero",
            "name": "Hero",
            "current": True,
            "revision": 1,
            "sheet": encode_document(Sheet(name="Hero")),
        }
        character_id = (
            await connection.execute(insert(schema.characters).values(**scope, **hero))
        ).inserted_primary_key[0]
        await connection.execute(insert(schema.parties).values(gm=owner.id, character=character_id))
        for name in ("Shared", "Twist"):
            entry = {"kind": "npcs", "key": name, "name": name, "entry": encode_document(Sheet(name=name))}
            await connection.execute(insert(schema.library).values(**scope, **entry, shared=name == "Shared"))

    await game.sessions.store.database.writer.run_transaction(insert_rows)
    await game.sessions.store.secret_rolls.add_roll(guild.id, owner.channel.id, owner.id, 0, "Whisper")


async def test_export_omits_secrets_and_other_guilds(game, monkeypatch):
    guild, other_manager = create_other_guild(game)
    await other_manager("fight start", title="Elsewhere")
    await populate_guild(game, guild, other_manager)
    await populate_guild(game, game.guild, game.gm)
    await game.start_skirmish(acrobatics=37)
    await game.gm("gm add", name="Lurker", hidden=True)
    await game.aki("attack", target="Bandit 1")
    await game.admin("setup timers", defence_timer=600)

    (data,) = (await read_files(await game.admin("setup export"))).values()

    records = [json.loads(line) for line in data.splitlines()]
    kinds = ["server", "character", "library", "party", "fight", *["fighter"] * 4, *["step"] * 6]
    assert [record["record"] for record in records] == kinds
    assert records[0]["settings"] == {"defence_timer": 600} and records[1]["sheet"] == {"name": "Hero"}
    secrets = [b"Lurker", b'"acrobatics",37', b'"acrobatics":37']
    assert [secret for secret in (*secrets, b"Twist", b"Whisper", b"Elsewhere") if secret in data] == []

    monkeypatch.setattr(file_chunks, "MAX_CHUNK_BYTES", 2000)
    chunks = await read_files(await game.admin("setup export"))
    assert len(chunks) > 1 and b"".join(chunks.values()) == data

    await game.admin("setup takeover")
    data = b"".join((await read_files(await game.admin("setup export"))).values())
    assert [secret for secret in secrets if secret not in data] == []


async def test_erase_deletes_only_this_guild(game):
    guild, other_manager = create_other_guild(game)
    await other_manager("setup reactions", enabled=True)
    await other_manager("fight start")
    await populate_guild(game, guild, other_manager)
    other_guild_rows = await dump_tables(game)
    await populate_guild(game, game.guild, game.gm)
    await game.gm.in_channel(game.guild.create_text_channel("standard"))("fight start")
    await game.admin("setup rules", locations=False)
    await game.admin("setup timers", turn_timer=60)
    await game.start_skirmish()

    await game.admin("setup erase")
    assert "has been erased" in (await game.admin.click_button("Erase everything")).private
    request_count = len(game.env.http_requests)
    await game.env.advance_time(300)

    assert await dump_tables(game) == other_guild_rows and len(game.env.http_requests) == request_count
    assert "over" in (await game.gm.click_button("Attack")).error
    await game.gm("fight start")
    assert (await game.load_record()).fight.rules == rulebook.get_standard_rulebook()


async def test_erase_requires_a_recent_confirmation_by_a_manager(game):
    await game.gm("fight start")
    before = await dump_tables(game)
    await game.admin("setup erase")
    assert "Nothing was erased" in (await game.admin.click_button("Keep it")).private
    await game.admin("setup erase")
    await game.env.advance_time(301)
    assert "expired" in (await game.admin.click_button("Erase everything")).error
    await game.admin("setup erase")
    game.env.backend.get_member(game.guild.id, game.admin.id).role_ids.clear()
    assert "Manage Server" in (await game.admin.click_button("Erase everything")).error
    assert await dump_tables(game) == before


async def test_erase_leaves_no_state_from_concurrent_requests(game, monkeypatch):
    await game.admin("setup timers", turn_timer=60)
    await game.start_skirmish()
    sessions, scope, gm = game.sessions, (game.guild.id, game.channel.id), Requester(game.gm.id)
    erase_guild = guild_erasure.erase_guild

    async def erase_after_concurrent_request(database, guild):
        assert (await sessions.get_session(*scope)).deadlines.has_timer
        with pytest.raises(UserError, match="erasing"):
            await sessions.submit_request(guild, 1234, gm, StartFight("", "en"))
        await erase_guild(database, guild)

    monkeypatch.setattr(guild_erasure, "erase_guild", erase_after_concurrent_request)
    await asyncio.gather(sessions.submit_request(*scope, gm, actions.EndTurn()), sessions.erase_guild(game.guild.id))
    await game.env.settle()

    session = await sessions.get_session(*scope)
    assert session.record is None and not session.deadlines.has_timer
    assert {name for name, rows in (await dump_tables(game)).items() if rows} == {"notes"}
