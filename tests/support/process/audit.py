"""Checks the consistency of the database with the messages that the bot sent."""

import re
from collections import Counter, defaultdict
from contextlib import asynccontextmanager

from msgspec.structs import replace
from sqlalchemy import select

from bot.store import Store
from bot.store.fights import patches
from bot.store.fights.journal import EVENTS_CODEC
from bot.store.fights.undo_history import PATCHES_CODEC
from bot.store.schema import fights, steps
from rules.model.events import AttackCancelled, AttackDeclared, AttackRolled, BlowLanded, Healed, TurnExplained
from rules.model.fight import Fight, FightState
from tests.support.process.fight_driver import get_content, is_accepted, is_refused
from tests.support.process.map_audit import check_map_steps


@asynccontextmanager
async def open_store(url):
    store = Store(url)
    try:
        yield store
    finally:
        await store.database.close()


async def audit_database(discord, url):
    """Assert that the database at `url` agrees with the messages that `discord` received.

    Call it while no interaction is in progress. It waits for late results. Return counts of events by type name, and of
    interactions by outcome.
    """
    counts, step_counts = Counter(), Counter()
    async with open_store(url) as store:
        for fight_id, channel_id in await store.database.fetch_rows(select(fights.c.id, fights.c.channel)):
            record, _ = await store.journal.load_fight(channel_id, fight_id)
            rows = await store.database.fetch_rows(
                select(steps).where(steps.c.fight == fight_id).order_by(steps.c.number)
            )
            assert [row.number for row in rows] == list(range(1, record.fight.step + 1))
            events = {row.number: EVENTS_CODEC.decode(row.events) for row in rows}
            all_events = [*step_events for step_events in events.values()]
            transitions = _replay_steps(record.fight, rows, events)
            _check_attack_counts(transitions)
            counts += check_map_steps(transitions)
            _check_wounds(record.fight, all_events)
            _check_prompts(record.fight, all_events)
            counts["only in the log"] += await _check_cards(discord, record, events)
            step_counts.update(row.interaction for row in rows if row.interaction)
            counts.update(type(event).__name__ for event in all_events)
            counts.update(steps=len(rows), by_reaction=sum(bool(row.author and not row.interaction) for row in rows))
    counts["computer turns"] = counts["TurnExplained"]
    assert set(step_counts) <= {exchange.id for exchange in discord.api.exchanges}
    for exchange in discord.api.exchanges:
        assert step_counts[exchange.id] <= 1
        if _has_route(exchange, ("queue_offer:", "queue_edit:")):
            # The step of a queued action has the id of the refused interaction whose message became the queue panel.
            counts["queued, applied"] += step_counts[exchange.id]
        elif is_refused(exchange):
            assert not step_counts[exchange.id], f"a refused interaction has a step: {get_content(exchange)}"
            counts["refused"] += 1
        elif is_accepted(exchange) and not _has_route(exchange, ("finish:", "house_rules_form:")):
            assert step_counts[exchange.id], f"an accepted interaction has no step: {get_content(exchange)}"
            counts["announced"] += 1
        elif exchange.reply is None:
            counts["unanswered, applied" if step_counts[exchange.id] else "unanswered, not applied"] += 1
    return counts


def _has_route(exchange, prefixes):
    return any(custom_id.startswith(prefixes) for message in exchange.messages for custom_id in message.custom_ids)


def _apply_patch(fight, patch):
    accumulator = patches.PatchAccumulator(fight)
    accumulator.apply_patch(patch)
    return accumulator.build_fight()


def _replay_steps(stored_fight, rows, events_by_step):
    """Return `(fight before, events, fight after)` for each of `rows`.

    Assert that each step starts from the previous step's result, and that the last results in `stored_fight`.
    """
    fight, transitions = Fight(stored_fight.rules, FightState(), {}), []
    for row in rows:
        before, after = PATCHES_CODEC.decode(row.images)
        assert _apply_patch(fight, before) == fight, row.number
        next_fight = replace(_apply_patch(fight, after), step=row.number)
        transitions.append((fight, events_by_step[row.number], next_fight))
        fight = next_fight
    assert fight == stored_fight
    return transitions


def _check_attack_counts(transitions):
    """Assert that no fighter declares two attacks in one round, as a repeated computer turn would."""
    attack_counts = Counter(
        (before.state.round, event.subject.id)
        for before, events, _ in transitions
        for event in events
        if isinstance(event, AttackDeclared)
    )
    assert [key for key, count in attack_counts.items() if count > 1] == []


def _check_wounds(stored_fight, events):
    """Assert that the stored wounds equal the wounds in `events`, merged here independently of the mechanics."""
    wounds_by_fighter = defaultdict(set)
    for event in events:
        if isinstance(event, Healed):
            wounds_by_fighter[event.subject.id].clear()
        elif isinstance(event, BlowLanded) and event.rank.name != "UNHURT":
            wounds, rank = wounds_by_fighter[event.subject.id], event.rank
            while rank in wounds and rank.is_promotable:
                wounds.remove(rank)
                rank = rank.next_rank
            assert rank == event.merged_rank
            wounds.add(rank)
    if not stored_fight.state.is_over:
        for fighter in stored_fight.fighters.values():
            assert {wound.rank for wound in fighter.wounds} == wounds_by_fighter[fighter.id]


def _check_prompts(stored_fight, events):
    pending_counts = Counter()
    for event in events:
        if isinstance(event, AttackDeclared):
            pending_counts[event.subject.id] += 1
        elif isinstance(event, (AttackRolled, AttackCancelled)) and event.subject.id in pending_counts:
            # A defender who cannot defend gets no prompt.
            if pending_counts[event.subject.id] or not (isinstance(event, AttackRolled) and event.defence == "none"):
                pending_counts[event.subject.id] -= 1
            assert pending_counts[event.subject.id] == 0, "a prompt was resolved twice, or never"
    assert stored_fight.state.is_over or pending_counts.total() == len(stored_fight.state.prompts)


async def _check_cards(discord, record, events_by_step):
    """Assert that every stored blow has a card, and every card shows the stored roll. Return the missing count."""
    card_steps = {
        step
        for step, events in events_by_step.items()
        if any(isinstance(event, (AttackRolled, BlowLanded)) for event in events)
    }

    def list_cards():
        return [
            (int(custom_id.split(":")[2], 16), get_content(message))
            for message in discord.api.list_messages(record.channel_id)
            for custom_id in message.custom_ids
            if custom_id.startswith(f"details:{record.id:x}:") and not message.is_ephemeral
        ]

    def count_missing_cards():
        return len(card_steps - {step for step, _ in list_cards()})

    # Only the latest steps of a long backlog are posted, after a notice with the count of skipped steps.
    notices = (
        re.match(r"(\d+) earlier step", get_content(message))
        for message in discord.api.list_messages(record.channel_id)
    )
    skipped_count = sum(int(notice[1]) for notice in notices if notice)
    if record.channel_id not in discord.deleted_channel_ids:
        await discord.wait_until(lambda: count_missing_cards() <= skipped_count)
    for step, text in list_cards():
        assert step in card_steps or any(isinstance(event, TurnExplained) for event in events_by_step[step]), text
        for event in events_by_step[step]:
            if isinstance(event, AttackRolled):
                assert re.search(rf"🎲\D*0?{event.check.rolls[0]}\b", text), text
    return count_missing_cards()
