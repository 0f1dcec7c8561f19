"""Checks the work that the bot does without an interaction: computer turns, queued actions and board pictures."""

import asyncio
from collections import Counter

from sqlalchemy import select

from bot.sessions.opponent.selection import find_auto_turn
from bot.sessions.post.selection import find_next_entry
from bot.store.schema import steps
from fake_discord.payloads import iter_components
from tests.support.process.audit import open_store

_TIMEOUT_SECONDS = 60
_POLL_INTERVAL_SECONDS = 0.05


async def audit_background_work(url, drivers):
    """Assert that the fights of `drivers`, each a `QueueFightDriver`, finish their due work with no further input.

    Return the counts of confirmed queue entries and of uploaded board pictures.
    """
    counts = Counter()
    async with open_store(url) as store:
        for driver in drivers:
            record, entries = await _wait_until_idle(store, driver.channel_id)
            rows = await store.database.fetch_rows(select(steps.c.interaction).where(steps.c.fight == record.id))
            stored_ids = {entry.id for entry in entries if entry.queued.status == "queued"}
            confirmed_ids = _list_confirmed_entry_ids(driver)
            lost_ids = confirmed_ids - stored_ids - {row.interaction for row in rows}
            assert not lost_ids, f"confirmed queue entries are neither stored nor applied: {lost_ids}"
            counts["queued, confirmed"] += len(confirmed_ids)
            if record.fight.state.battle_map:
                await _wait_for_current_picture(driver, record.fight)
                counts["board pictures"] += _count_pictures(driver)
    return counts


async def _wait_until_idle(store, channel_id):
    """Return the record and queue entries of the fight in `channel_id`, once no computer turn or entry is due."""
    async with asyncio.timeout(_TIMEOUT_SECONDS):
        while True:
            record, _ = await store.journal.load_fight(channel_id)
            entries = await store.play_by_post.load_entries(record.id)
            latest_record, _ = await store.journal.load_fight(channel_id)
            assert not record.access.is_auto_paused
            if latest_record == record and not (find_auto_turn(record) or find_next_entry(record, entries)):
                return record, entries
            await asyncio.sleep(_POLL_INTERVAL_SECONDS)


def _list_confirmed_entry_ids(driver):
    """Return the id of each interaction whose offer to queue was replaced by the queue panel."""

    def has_route(body, prefix):
        return any(component["custom_id"].startswith(prefix) for component in iter_components(body))

    return {
        exchange.id
        for exchange in driver.discord.api.exchanges
        if exchange.channel_id == driver.channel_id and exchange.source is None
        for message in exchange.messages
        if has_route(message.body, "queue_edit:") and any(has_route(body, "queue_offer:") for body in message.versions)
    }


def _list_alt_texts(message):
    """Return the alt text of the pictures of each version of `message` that has any, oldest first."""
    return [
        item["description"]
        for body in message.versions
        for item in body.get("attachments", ())
        if "description" in item
    ]


async def _wait_for_current_picture(driver, fight):
    """Wait until the alt text of the latest board's picture has the stored cell of each fighter that players see."""
    expected_texts = [
        f"{fighter.name} {fighter.cell.name}" for fighter in fight.fighters.values() if not fighter.unseen_by
    ]

    def has_current_picture():
        alt_texts = [*_list_alt_texts(board) for board in driver.list_boards()[-1:]]
        return alt_texts and all(text in alt_texts[-1] for text in expected_texts)

    await driver.discord.wait_until(has_current_picture)


def _count_pictures(driver):
    bodies = (*message.versions for message in driver.discord.api.list_messages(driver.channel_id))
    return len({file.id for body in bodies for file in body.get("files", ()) if file.data.startswith(b"RIFF")})
