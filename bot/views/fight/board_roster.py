"""The fighters on the board: one entry for each, or for each large group of identical NPCs."""

from collections import Counter
from collections.abc import Sequence, Set

from bot.locales import Localizer
from bot.views.common import condition, tactics
from bot.views.common.context import RenderContext
from bot.views.common.pagination import select_fitting_entries
from bot.views.common.text import escape_markdown, format_name_list, format_side, get_utf16_length
from rules.ai.levels import Level
from rules.core.enums import NEUTRAL
from rules.model.fighter import Fighter

_MIN_GROUP_SIZE = 4
_MAX_ENTRIES_PER_SIDE = 25
_MAX_NAMED_MEMBERS = 4
_MAX_LISTED_CELLS = 12


def format_sides(context: RenderContext, awaited_ids: Set[int], max_length: int) -> list[str]:
    """Return the text of each side. Their total length is at most `max_length`."""
    groups_by_side = _group_fighters(context)
    texts = []
    # The smaller sides come first, so that the larger ones get the length that they leave unused.
    for index, side in enumerate(sorted(groups_by_side, key=lambda side: len(groups_by_side[side]))):
        heading, groups = _format_side_heading(context, side), groups_by_side[side]
        entries = [
            _format_group(context, group, awaited_ids)
            if len(group) > 1
            else _format_fighter(context, group[0], awaited_ids)
            for group in groups[:_MAX_ENTRIES_PER_SIDE]
        ]
        entries_length = max_length // (len(groups_by_side) - index) - get_utf16_length(heading) - 1
        text = f"{heading}\n{join_entries(entries, entries_length, context.localizer, len(groups))}"
        max_length -= get_utf16_length(text)
        texts.append((side, text))
    sides = context.fight_view.state.sides
    return [text for _, text in sorted(texts, key=lambda item: (item[0] == NEUTRAL, sides.index(item[0])))]


def join_entries(entries: Sequence[str], max_length: int, localizer: Localizer, total_count: int = 0) -> str:
    """Join as many of `entries` as fit in `max_length`, then the count of those omitted out of `total_count`."""
    lines = select_fitting_entries(entries, max_length)
    if omitted_count := (total_count or len(entries)) - len(lines):
        lines.append(f"-# {localizer('board.more', count=omitted_count)}")
    return "\n".join(lines)


def format_entry(line: str, details: Sequence[str]) -> str:
    """Return `line`, with any `details` under it in small text."""
    return f"{line}\n-# └ {' · '.join(details)}" if details else line


def _group_fighters(context: RenderContext) -> dict[str, list[list[Fighter]]]:
    """Return each side's entries: a list of one fighter, or of at least `_MIN_GROUP_SIZE` NPCs of one group."""
    groups_by_side: dict[str, dict[str | int, list[Fighter]]] = {side: {} for side in context.fight_view.state.sides}
    for fighter in context.fight_view.fighters:
        is_groupable = fighter.npc and fighter.id not in context.owner_ids_by_fighter
        groups_by_side[fighter.side].setdefault(fighter.group if is_groupable else fighter.id, []).append(fighter)
    entries_by_side = {}
    for side, groups in groups_by_side.items():
        entries = [
            *([group] if len(group) >= _MIN_GROUP_SIZE else ([fighter] for fighter in group))
            for group in groups.values()
        ]
        if len(entries) > _MAX_ENTRIES_PER_SIDE:
            entries.sort(key=lambda entry: (entry[0].npc, not any(fighter.is_fighting for fighter in entry)))
        entries_by_side[side] = entries
    return entries_by_side


def _format_side_heading(context: RenderContext, side: str) -> str:
    localizer = context.localizer
    heading = f"**{format_side(side, localizer)}**"
    if side == NEUTRAL:
        heading += f" · {localizer('scene.neutral_remark')}"
    elif level := context.auto_levels.get(side):
        key = "auto.board_paused" if context.is_auto_paused else "auto.board"
        heading += f" · {localizer(key, level=localizer.translate_enum(Level(level)))}"
    return heading


def _get_turn_mark(context: RenderContext, fighters: Sequence[Fighter], awaited_ids: Set[int]) -> str:
    """Return the mark that shows whether the turn is waiting for any of `fighters`, or they have acted."""
    state = context.fight_view.state
    if any(fighter.id in awaited_ids for fighter in fighters):
        return "▶️"
    has_acted = any(fighter.is_fighting and fighter.last_acted_round >= state.round for fighter in fighters)
    return "✅" if has_acted and fighters[0].side == state.acting_side else "▫️"


def _format_fighter(context: RenderContext, fighter: Fighter, awaited_ids: Set[int]) -> str:
    localizer, fight_view = context.localizer, context.fight_view
    name = escape_markdown(fighter.name)
    health = condition.describe_health(fight_view.rules, fighter, localizer)
    wound_count = bool(fighter.wounds)
    line = " ".join(
        (
            _get_turn_mark(context, [fighter], awaited_ids),
            name if fighter.is_fighting else f"~~{name}~~",
            condition.format_wound_track(fighter),
            *health[:wound_count],
        )
    )
    return format_entry(line, [*health[wound_count:], *condition.describe_situation(fight_view, fighter, localizer)])


def _format_group(context: RenderContext, members: Sequence[Fighter], awaited_ids: Set[int]) -> str:
    """Return the counts of `members` by health, what those still fighting share, and which of them are wounded."""
    localizer = context.localizer
    fighting = sorted((member for member in members if member.is_fighting), key=lambda member: member.worst_rank.level)
    counts = Counter(localizer.translate_enum(member.worst_rank) for member in fighting)
    counts.update(
        localizer("rank.dead" if member.is_dead else "board.out") for member in members if not member.is_fighting
    )
    name = f"{escape_markdown(members[0].group)} ×{len(members)}"
    summary = localizer(
        "board.group",
        name=name if fighting else f"~~{name}~~",
        counts=localizer.join_list(localizer("board.count", count=count, state=key) for key, count in counts.items()),
    )
    situations = [condition.describe_situation(context.fight_view, member, localizer) for member in fighting]
    details = [item for item in next(iter(situations), ()) if all(item in situation for situation in situations)]
    details += _list_member_states(context, fighting, details)
    if 0 < (awaited_count := sum(member.id in awaited_ids for member in members)) < len(fighting):
        details.insert(0, localizer("board.to_act", count=awaited_count))
    if len(fighting) > 1 and (cells := [member.cell.name for member in members if member.cell and member.is_fighting]):
        details.append(f"📍{format_name_list(cells, localizer, _MAX_LISTED_CELLS)}")
    if wounded_names := [escape_markdown(member.name) for member in reversed(fighting) if member.wounds]:
        details.append(f"🩸 {format_name_list(wounded_names, localizer, _MAX_NAMED_MEMBERS)}")
    return format_entry(f"{_get_turn_mark(context, members, awaited_ids)} {summary}", details)


def _list_member_states(context: RenderContext, members: Sequence[Fighter], shared: Sequence[str]) -> list[str]:
    """Return each hold or stance of `members` that is not in `shared`, with the names of those who have it."""
    localizer, names_by_label = context.localizer, dict[str, list[str]]()
    for member in members:
        if member.stances or member.holder_id or member.captive_id:
            for label in tactics.iter_state_labels(context.fight_view, member, localizer):
                names_by_label.setdefault(label, []).append(escape_markdown(member.name))
    entries = [
        localizer("story.about", who=format_name_list(names, localizer, _MAX_NAMED_MEMBERS), what=label)
        for label, names in names_by_label.items()
        if label not in shared
    ]
    return entries[:_MAX_NAMED_MEMBERS]
