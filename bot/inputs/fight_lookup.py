"""Resolves an option to a fight, by the id that autocomplete supplies or by the fight's title or channel."""

from collections import Counter
from collections.abc import Sequence

from bot.inputs.channel_visibility import can_view_cached_channel
from bot.interactions.context import InteractionContext
from bot.interactions.router import Suggestions
from bot.store.fights.journal import FightSummary
from bot.views.common.text import truncate_text
from bot.views.events.replay import format_progress, format_timestamp
from rules.core import names
from rules.core.names import NameEntry


def suggest_fights(ctx: InteractionContext, query: str, fights: Sequence[FightSummary]) -> Suggestions:
    entries = [(aliases, (aliases[0], f"{fight.id:x}")) for aliases, fight in _build_entries(ctx, fights)]
    return names.rank_matches(query, entries)


def resolve_fight(ctx: InteractionContext, text: str, fights: Sequence[FightSummary]) -> FightSummary:
    id_matches = (fight for fight in fights if f"{fight.id:x}" == text)
    return next(id_matches, None) or names.find_match(text, _build_entries(ctx, fights), "fight")


def _build_entries(ctx: InteractionContext, fights: Sequence[FightSummary]) -> list[NameEntry[FightSummary]]:
    localizer, guild = ctx.localizer, ctx.interaction.guild
    entries: list[NameEntry[FightSummary]] = []
    for fight in fights:
        if not can_view_cached_channel(ctx, fight.channel_id):
            entries.append((_get_redacted_names(ctx, fight), fight))
            continue
        title = fight.state.title or localizer("replay.untitled")
        label_parts = [
            truncate_text(title, 36),
            format_progress(fight.state, localizer),
            format_timestamp(fight.started_at),
        ]
        aliases = [title]
        if fight.channel_id != ctx.channel_id:
            channel = guild.get_channel_or_thread(fight.channel_id) if guild else None
            label_parts.insert(1, truncate_text(f"#{channel.name}", 24) if channel else localizer("setup.no_channel"))
            aliases += [f"<#{fight.channel_id}>", *((channel.name, f"#{channel.name}") if channel else ())]
        entries.append(((" · ".join(label_parts), *aliases), fight))
    # A name that two fights share must match neither exactly.
    name_counts = Counter(name for aliases, _ in entries for name in set(map(names.normalize_name, aliases[1:])))
    return [
        ((label, *(name if name_counts[names.normalize_name(name)] == 1 else f"{name} …" for name in aliases)), fight)
        for (label, *aliases), fight in entries
    ]


def _get_redacted_names(ctx: InteractionContext, fight: FightSummary) -> tuple[str, ...]:
    """Return names for `fight` that disclose nothing of it or its channel but its start time and ids."""
    guild = ctx.interaction.guild
    is_cached = guild is not None and guild.get_channel_or_thread(fight.channel_id) is not None
    reason = ctx.localizer("setup.private_channel" if is_cached else "setup.no_channel")
    return f"{reason} · {format_timestamp(fight.started_at)} · {fight.channel_id}", f"<#{fight.channel_id}>"
