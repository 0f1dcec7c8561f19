"""/privacy erase."""

import asyncio
from contextlib import asynccontextmanager
from unittest.mock import AsyncMock

import discord
import pytest
from msgspec import structs
from sqlalchemy import BigInteger

from bot.app import create_bot
from bot.hosting import backups
from bot.privacy import erasure_worker
from bot.sessions.requests import AddGm, Requester, RewindSteps
from bot.store import guild_erasure, schema
from bot.store.privacy import fight_erasure, fight_search
from bot.store.privacy.erasure_queue import ErasureQueue, ErasureRequest
from bot.store.privacy.user_tables import USER_TABLES
from rules.model import actions
from rules.model.sheet import Sheet
from tests.support.game import SimulatedUser, get_text, read_files
from tests.support.guilds import create_other_guild, dump_tables

MARKER = "zqx"
"""Part of every text that an erasure must remove."""


def create_subject(game):
    role = game.guild.create_role("Staff", permissions=discord.Permissions(manage_guild=True))
    return game.create_user(f"{MARKER}Name", roles=[role])


async def erase_user(user):
    await user("privacy erase")
    return (await user.click_button("Erase my data")).private


async def find_traces(game, user):
    """Return every row of the database that holds the id of `user` or `MARKER`."""
    rows = [f"{name} {tuple(row)}" for name, rows in (await dump_tables(game)).items() for row in rows]
    return [row for row in rows if str(user.id) in row or MARKER in row.lower()]


async def play_campaign(game, subject):
    """Put `subject` in every role: in an ended fight and an open one, on a second guild, and in a DM."""
    await subject("character create", name=f"{MARKER}Hero", notes=f"{MARKER} diary", weapon="sword")
    await game.sessions.store.library.add_entries(game.guild.id, subject.id, [Sheet("Ogre", notes=f"{MARKER} plot")])
    await subject("roll", dice=f"1d6 [{MARKER}]", secret=True)
    await subject.actor.user.slash("roll", dice=f"1d6 [{MARKER}]", secret=True)
    await game.aki("character create", name="Aki", notes="retained note")
    for is_last in (False, True):
        await game.gm("fight start")
        await game.aki("fight join", character="Aki")
        await subject("fight join", character=f"{MARKER}Hero")
        await subject("fight join", brawl=3)
        await game.gm("gm share", user=subject)
        await subject("gm add", name="Ogre")
        await game.gm("gm assign", fighter="Ogre", user=subject)
        await game.gm("gm begin", first="Players")
        await game.gm("gm set", target=f"{MARKER}Name", field="name", value=f"{MARKER}Alias")
        await subject("attack", as_=f"{MARKER}Hero", target="Ogre")
        await game.gm("gm undo", steps=2)
        await game.gm("gm redo", steps=2)
        if not is_last:
            await subject("setup close")
            await game.gm("gm undo")
            await game.gm("gm redo")
    guild, manager = create_other_guild(game)
    visitor = SimulatedUser(game, guild.add_member(subject.actor.user), manager.channel)
    await visitor("character create", name=f"{MARKER}Twin")
    await manager("fight start")
    await visitor("fight join", character=f"{MARKER}Twin")
    await manager("gm kick", user=visitor)


async def test_erase_removes_every_trace_and_keeps_other_data(game, tmp_path, monkeypatch):
    monkeypatch.setattr(fight_erasure, "_BATCH_SIZE", 3)
    monkeypatch.setattr(fight_search, "_PAGE_SIZE", 1)
    subject = create_subject(game)
    await play_campaign(game, subject)
    traced_tables = {row.split()[0] for row in await find_traces(game, subject)}
    assert traced_tables == {"characters", "parties", "library", "secrets", "fights", "fighters", "steps"}
    before = await dump_tables(game)

    assert "has been erased" in await erase_user(subject)

    assert await find_traces(game, subject) == []
    after = await dump_tables(game)
    assert [len(after[name]) for name in ("fights", "steps")] == [len(before[name]) for name in ("fights", "steps")]
    assert after["characters"] == {row for row in before["characters"] if row.owner == game.aki.id}
    assert [row.gm for row in after["parties"]] == [game.gm.id]
    assert "Anonymous 1" in game.get_board_text()
    database = game.sessions.store.database
    if database.is_sqlite:
        backups.create_backup(database, tmp_path / "later.db")
        contents = b"".join(path.read_bytes() for path in tmp_path.glob("*.db*"))
        assert b"retained note" in contents
        for trace in (MARKER.encode(), str(subject.id).encode(), subject.id.to_bytes(8)):
            assert trace not in contents


async def test_fight_continues_with_undo_redo_and_log_after_erasure(game):
    subject = create_subject(game)
    await play_campaign(game, subject)
    await erase_user(subject)
    erased = (await game.load_record()).fight
    assert {fighter.name for fighter in erased.fighters.values()} == {"Aki", "Anonymous 1", "Anonymous 2", "Ogre"}

    await game.gm("gm undo", steps=7)
    assert not (await game.load_record()).fight.fighters
    await game.gm("gm redo", steps=7)
    restored = (await game.load_record()).fight
    assert (restored.fighters, restored.state) == (erased.fighters, erased.state)
    assert "Anonymous 2" in (await game.gm("do pass", as_="Anonymous 2")).public
    (log,) = (await read_files(await game.aki("fight log"))).values()
    assert "👤 is now a GM" in log.decode()
    await game.admin("setup close")
    await game.gm("gm undo")

    assert len((await game.load_record()).fight.fighters) == 4
    assert await find_traces(game, subject) == []


async def test_erase_removes_a_deleted_character_from_undo_adjustments(game):
    subject = create_subject(game)
    await subject("character create", name=f"{MARKER}Hero", notes=f"{MARKER} diary")
    await game.start_skirmish()
    await subject("fight join", character=f"{MARKER}Hero")
    await game.gm("gm undo")
    (character,) = await game.sessions.store.characters.list_characters(game.guild.id, subject.id)
    await game.sessions.store.characters.delete_character(character)
    await game.gm("gm redo")
    assert any("adjustment" in row for row in await find_traces(game, subject))

    await erase_user(subject)
    await game.gm("gm undo")

    assert await find_traces(game, subject) == []
    assert len((await game.load_record()).fight.fighters) == 4


async def test_erase_keeps_another_users_claim_on_a_reassigned_fighter(game):
    subject = create_subject(game)
    await game.aki("character create", name="Scout", notes="retained note")
    await game.start_skirmish(begin=False)
    await subject("fight join", name="Scout", brawl=1)
    await game.gm("gm assign", fighter="Scout", user=game.aki)
    await game.gm("gm begin", first="Players")
    await game.aki("fight leave", as_="Scout")
    await game.aki("fight join", character="Scout")
    fighter = await game.get_fighter("Scout")
    assert fighter.claim

    await erase_user(subject)
    await game.admin("setup close")

    (character,) = await game.sessions.store.characters.list_characters(game.guild.id, game.aki.id)
    assert (character.fight_id, character.sheet.name, character.sheet.notes) == (None, "Scout", "retained note")


async def test_erasing_a_gm_keeps_the_fighters_that_they_approved(game):
    await game.start_skirmish()
    late_player = game.create_user("Late")
    await late_player("fight join", brawl=1)
    request = actions.AnswerJoinRequest((await game.get_fighter("Late")).id, welcome=True)
    await game.sessions.submit_request(game.guild.id, game.channel.id, Requester(game.gm.id), request)
    fighters = (await game.load_record()).fight.fighters

    await erase_user(game.gm)

    assert (await game.load_record()).fight.fighters == fighters


async def test_fight_without_its_only_gm_continues_and_can_be_taken_over(game):
    await game.aki("character create", name="Saved")
    await game.start_skirmish(begin=False)
    await game.aki("fight join", character="Saved")
    await game.gm("gm begin", first="Players")
    await erase_user(game.gm)

    assert await find_traces(game, game.gm) == []
    assert "/setup takeover" in (await game.aki("gm undo")).error
    assert "Ben" in (await game.ben("attack", target="Bandit 1")).public
    await game.admin("setup takeover")
    assert (await game.load_record()).access.gm_ids == (game.admin.id,)
    await game.admin("gm undo")
    await game.admin("setup close")
    assert [row.gm for row in (await dump_tables(game))["parties"]] == [game.admin.id]


async def test_open_prompt_is_reposted_for_the_gm_after_its_player_is_erased(game):
    await game.start_skirmish()
    await game.gm("gm next")
    await game.gm("attack", target="Aki", as_="Bandit 1")
    await erase_user(game.aki)
    await game.env.advance_time(10)

    (prompt_text,) = [text for text in map(get_text, game.gm.get_history()) if "How do you defend?" in text]
    assert "Anonymous" in prompt_text and f"<@{game.gm.id}>" in prompt_text and "Aki" not in prompt_text
    assert "Anonymous" in (await game.gm.click_button("Take it")).public


async def test_fight_with_no_other_user_is_deleted(game, monkeypatch):
    monkeypatch.setattr(guild_erasure, "_STEPS_PER_TRANSACTION", 2)
    await game.admin("setup timers", turn_timer=60)
    await game.gm("fight start", title=MARKER)
    await game.gm("fight join", brawl=1)
    await game.gm("gm add", name="Bandit")
    await game.gm("gm begin", first="Players")
    await erase_user(game.gm)
    await game.env.advance_time(120)

    assert {name for name, rows in (await dump_tables(game)).items() if rows} == {"notes", "servers"}
    assert "Join" in (await game.aki("fight start")).public


async def test_erased_users_get_distinct_fighter_names(game):
    await game.start_skirmish()
    await erase_user(game.aki)
    await erase_user(game.ben)
    names = [fighter.name for fighter in (await game.load_record()).fight.fighters.values()]
    assert names == ["Anonymous 1", "Anonymous 2", "Bandit 1", "Bandit 2"]


async def test_erase_requires_a_recent_confirmation(game):
    await game.start_skirmish()
    before = await dump_tables(game)
    await game.aki("privacy erase")
    assert "Nothing was erased" in (await game.aki.click_button("Keep it")).private
    await game.aki("privacy erase")
    await game.env.advance_time(301)
    assert "expired" in (await game.aki.click_button("Erase my data")).error
    assert await dump_tables(game) == before


async def test_erase_works_in_a_dm(game):
    await game.start_skirmish()
    user = game.aki.actor.user
    prompt = await user.slash("privacy erase")
    await user.click(prompt.response, label="Erase my data")
    assert await find_traces(game, game.aki) == []


async def test_steps_in_flight_do_not_restore_the_id_and_other_channels_continue(game, monkeypatch):
    await game.start_skirmish()
    other_channel = game.guild.create_text_channel("other")
    await game.ben.in_channel(other_channel)("fight start")
    sessions, guild_id, erase_from_fight = game.sessions, game.guild.id, fight_erasure.erase_user
    tasks = []

    def submit_as_gm(request):
        tasks.append(
            asyncio.create_task(sessions.submit_request(guild_id, game.channel.id, Requester(game.gm.id), request))
        )

    async def erase_with_concurrent_requests(*arguments):
        submit_as_gm(AddGm(game.ben.id))
        submit_as_gm(RewindSteps(3))
        await sessions.submit_request(guild_id, other_channel.id, Requester(game.ben.id), AddGm(game.gm.id))
        return await erase_from_fight(*arguments)

    monkeypatch.setattr(fight_erasure, "erase_user", erase_with_concurrent_requests)
    submit_as_gm(AddGm(game.aki.id))
    assert await game.env.bot.privacy.erasure_worker.erase_data([ErasureRequest(guild_id, game.aki.id)])
    await asyncio.gather(*tasks)
    await game.env.settle()

    assert await find_traces(game, game.aki) == []
    assert (await game.load_record()).access.gm_ids == (game.gm.id, game.ben.id)


@pytest.mark.parametrize("write_count", range(5))
async def test_interrupted_erasure_completes_after_a_restart(game, monkeypatch, write_count):
    subject = create_subject(game)
    await subject("character create", name=f"{MARKER}Hero", notes=f"{MARKER} diary")
    await game.start_skirmish(begin=False)
    await subject("fight join", character=f"{MARKER}Hero")
    await game.gm("gm begin", first="Players")
    await game.admin("setup close")
    await game.gm("gm undo")
    monkeypatch.setattr(fight_erasure, "_BATCH_SIZE", 1)
    database, remaining_writes = game.env.bot.sessions.store.database, iter(range(write_count))
    execute_write = database.execute_write

    async def fail_after_write_count(statement, rows=None):
        if statement.table.name in ("steps", "fights") and next(remaining_writes, None) is None:
            raise OSError("disk full")
        return await execute_write(statement, rows)

    with monkeypatch.context() as patch:
        patch.setattr(database, "execute_write", fail_after_write_count)
        patch.setattr(erasure_worker, "COMPLETION_TIMEOUT_SECONDS", 0.3)
        assert "has not finished" in await erase_user(subject)
    await game.restart_bot()
    await game.env.bot.privacy.erasure_worker.apply_requests()

    assert await find_traces(game, subject) == []
    assert (await game.get_fighter("Anonymous 1")).claim is None


@asynccontextmanager
async def run_other_shard(game):
    """Yield a second bot on the same database, for the shard that does not serve `game.guild`."""
    shard_options = {"shard_count": 2, "shard_ids": [1 - (game.guild.id >> 22) % 2]}
    bot = create_bot(structs.replace(game.settings, **shard_options))
    yield bot
    await bot.shut_down()


@pytest.mark.parametrize("is_whole_guild", [False, True])
async def test_only_the_process_that_caches_a_guild_applies_its_requests(game, monkeypatch, is_whole_guild):
    await game.start_skirmish()
    before = await dump_tables(game)
    async with run_other_shard(game) as other_bot:
        queue = ErasureQueue(other_bot.sessions.store.database)
        keys = await queue.add_requests([ErasureRequest(game.guild.id, None if is_whole_guild else game.aki.id)])
        await other_bot.privacy.erasure_worker.apply_requests()
        assert not await queue.wait_for_completion(keys, 0)
        assert (await dump_tables(game))["fights"] == before["fights"]

        monkeypatch.setattr(discord.Client, "connect", AsyncMock())
        await game.env.bot.connect()
        assert await queue.wait_for_completion(keys, 30)
        await game.env.bot.privacy.close()
    await game.gm("gm share", user=game.ben)

    assert await find_traces(game, game.aki) == []
    assert len((await dump_tables(game))["fights"]) == (0 if is_whole_guild else 1)


def test_every_column_that_could_hold_a_user_id_is_covered():
    other_column_names = {"id", "guild", "channel", "open_in", "fight", "character", "interaction", "started", "at"}
    other_column_names |= {"last_prompt", "refused_at"}
    user_columns = {
        str(column)
        for table in schema.metadata.sorted_tables
        for column in table.columns
        if isinstance(column.type, BigInteger) and column.name not in other_column_names
    }
    assert user_columns == {"steps.author", *(str(table.user_column) for table in USER_TABLES)}
