"""A step's events as Components V2: a card for each roll, or one compact card for a volley, and text for the rest."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from bot.locales import Localizer
from bot.views.common import layout, outcome_style
from bot.views.common.context import RenderContext
from bot.views.common.message import Component, pack_lines
from bot.views.common.text import format_name, format_name_list, get_utf16_length
from bot.views.events import calculations, cards, event_text, grouping, narration, roll_cards
from rules.core.enums import Defence
from rules.model.events import (
    AreaPlaced,
    AttackRolled,
    BlowLanded,
    CheckRolled,
    ConditionChanged,
    DamageApplied,
    Event,
    ManoeuvreUsed,
)

_MAX_FULL_CARDS = 3
_MAX_FOLDED_NAMES = 4
_SEED_STRIDE = 9
"""Separates the narration seeds of the cards in one step."""
_DIAGRAM_CARD_ID = 1000
"""The component `id` of the card to which `insert_diagram` adds a picture."""

type _Group = Sequence[Event]


def render_result_cards(context: RenderContext, events: Sequence[Event]) -> list[Component]:
    """Return the redacted `events` of a step as top-level components, each of which fits in one message."""
    localizer, groups = context.localizer, grouping.group_events(events)
    roll_indexes = [index for index, group in enumerate(groups) if _has_card(group)]
    # A step's number would reveal how many hidden steps there have been.
    roll_total = sum(sum(event.check.rolls) for event in events if isinstance(event, AttackRolled))
    seed = context.fight_view.round + roll_total if context.has_narration else None
    if len(roll_indexes) > _MAX_FULL_CARDS:
        start, stop = roll_indexes[0], roll_indexes[-1] + 1
        volley_cards = _render_volley(groups[start:stop], seed, localizer)
        return [
            *_render_texts(groups[:start], localizer),
            *(_mark_diagram_card(volley_cards) if list_injured_ids(events) else volley_cards),
            *_render_texts(groups[stop:], localizer),
        ]
    components: list[Component] = []
    diagram_index = next((index for index in reversed(roll_indexes) if list_injured_ids(groups[index])), None)
    start = 0
    for ordinal, index in enumerate(roll_indexes):
        components += _render_texts(groups[start:index], localizer)
        roll_card = _build_roll_card(groups[index], localizer)
        quote_lines = _narrate_group(groups[index], None if seed is None else seed + _SEED_STRIDE * ordinal, localizer)
        head_lines = [*roll_card.head_lines, *quote_lines]
        new_cards = _build_cards(head_lines, roll_card.body_lines, roll_card.colour)
        if ordinal and index == start and _is_counter(groups[index]) and len(new_cards) == 1:
            new_cards = _merge_cards(components.pop(), new_cards[0])
        components += _mark_diagram_card(new_cards) if index == diagram_index else new_cards
        start = index + 1
    return [*components, *_render_texts(groups[start:], localizer)]


def _has_card(group: _Group) -> bool:
    """Return whether `group` is a card. A built-in manoeuvre without a check is a line, like other simple actions."""
    if isinstance(event := group[0], ManoeuvreUsed):
        return event.check is not None or not grouping.is_builtin_manoeuvre(event.manoeuvre)
    return isinstance(event, roll_cards.RollEvent)


def _is_counter(group: _Group) -> bool:
    return isinstance(group[0], AttackRolled) and group[0].reaction == "counter"


def _merge_cards(parry_card: Component, counter_card: Component) -> list[Component]:
    """Return one card with the parry above the counter, in the colour of the counter."""
    children = [*parry_card["components"], layout.build_separator(), *counter_card["components"]]
    return [counter_card | {"components": children}]


def list_injured_ids(events: Sequence[Event]) -> list[int]:
    """Return the distinct ids of the fighters that lose a part in `events`.

    There are none after an area attack, whose card lists several fighters and could not say whom a diagram shows.
    """
    injured_ids = {event.subject.id for event in events if isinstance(event, ConditionChanged) and event.part}
    return [] if injured_ids and any(isinstance(event, AreaPlaced) for event in events) else list(injured_ids)


def insert_diagram(components: Sequence[Component], picture: Component) -> list[Component]:
    """Return a copy of `components` with `picture` at the end of the card that reports the loss of a part."""
    return [
        component | {"components": [*component["components"], picture]}
        if component.get("id") == _DIAGRAM_CARD_ID
        else component
        for component in components
    ]


def _mark_diagram_card(components: list[Component]) -> list[Component]:
    return [*components[:-1], components[-1] | {"id": _DIAGRAM_CARD_ID}]


def _format_groups(groups: Sequence[_Group], localizer: Localizer) -> list[str]:
    return event_text.join_blocks([event_text.render_group(group, localizer) for group in groups]).split("\n")


def _render_texts(groups: Sequence[_Group], localizer: Localizer) -> list[Component]:
    if not groups:
        return []
    return [layout.build_text(text) for text in pack_lines(_format_groups(groups, localizer), layout.MAX_LAYOUT_LENGTH)]


def _narrate_group(group: _Group, seed: int | None, localizer: Localizer) -> list[str]:
    """Return the quoted description of an attack, or no lines if `seed` is None or `group` is not an attack."""
    event, *consequences = group
    if seed is None or not isinstance(event, AttackRolled):
        return []
    text = narration.narrate_attack(event, consequences, seed, grouping.select_group_localizer(group, localizer))
    return [f"> {text}"] if text else []


def _build_roll_card(group: _Group, localizer: Localizer) -> roll_cards.RollCard:
    event, *consequences = group
    assert isinstance(event, roll_cards.RollEvent)
    return roll_cards.build_roll_card(event, consequences, grouping.select_group_localizer(group, localizer))


def _build_cards(head_lines: Sequence[str], body_lines: Sequence[str], colour: int) -> list[Component]:
    """Return a card whose head and body are separated by a line, or plain cards if they exceed one message."""
    lines = (*head_lines, *body_lines)
    if not body_lines or get_utf16_length("\n".join(lines)) + len("### ") > layout.MAX_LAYOUT_LENGTH:
        return outcome_style.build_outcome_cards(lines, colour)
    head = layout.build_text(outcome_style.format_heading(head_lines[0]), *head_lines[1:])
    return [layout.build_card(head, layout.build_separator(), layout.build_text(*body_lines), colour=colour)]


def _render_volley(groups: Sequence[_Group], seed: int | None, localizer: Localizer) -> list[Component]:
    """Render many rolls as one card, in the colour of the worst wound, with a description of that attack alone."""
    roll_groups = [group for group in groups if _has_card(group)]
    worst_group = max(roll_groups, key=_get_severity)
    attacks = [group[0] for group in groups if isinstance(group[0], AttackRolled)]
    heading = (
        localizer("result.volley", hits=sum(attack.hit for attack in attacks), count=len(attacks))
        if len(attacks) == len(roll_groups)
        else localizer("result.many", count=len(roll_groups))
    )
    head_lines = [heading, *_narrate_group(worst_group, seed, localizer)]
    body_lines = list(_format_volley_lines(groups, localizer))
    return _build_cards(head_lines, body_lines, _build_roll_card(worst_group, localizer).colour)


def _get_severity(group: _Group) -> int:
    rank = cards.get_resulting_rank(group)
    return rank.level + 2 if rank else int(isinstance(group[0], AttackRolled) and group[0].hit)


def _format_volley_lines(groups: Sequence[_Group], localizer: Localizer) -> Iterator[str]:
    """Yield `groups` in order, except for plain misses, which follow with one entry for each target and defence."""
    misses: dict[tuple[int, Defence], list[AttackRolled]] = {}
    other_groups = []
    for group in groups:
        if isinstance(event := group[0], AttackRolled) and _is_plain_miss(event) and len(group) == 1:
            misses.setdefault((event.target.id, event.defence), []).append(event)
        else:
            other_groups.append(group)
    for is_roll, run in groupby(other_groups, _has_card):
        if is_roll:
            yield from (*_format_compact_roll(group, localizer) for group in run)
        else:
            yield from _format_groups(list(run), localizer)
    for attacks in misses.values():
        yield from _format_misses(attacks, localizer)


def _is_plain_miss(attack: AttackRolled) -> bool:
    return not (attack.hit or attack.overrides or attack.manoeuvre or attack.reaction or attack.protected)


def _format_compact_roll(group: _Group, localizer: Localizer) -> list[str]:
    """Return the outcome and subject of a roll, then its main facts as small text. Details has the calculations."""
    localizer = grouping.select_group_localizer(group, localizer)
    card, (event, *consequences) = _build_roll_card(group, localizer), group
    subject_text, facts = card.subject_line, [card.roll_line]
    if isinstance(event, AttackRolled):
        subject_text = f"{format_name(event.subject, localizer)} → {format_name(event.target, localizer)}"
        facts = [
            cards.format_attack_means(event, format_name(event.weapon, localizer), localizer),
            localizer.translate_enum(event.part) if event.part else "",
            localizer.pluralize("card.hits", event.check.successes) if event.check.successes > 1 else "",
            calculations.format_rolls(event.check),
            calculations.format_overrides(event, localizer) if event.overrides else "",
        ]
        facts += cards.list_redirection_lines(event, localizer)
    elif not isinstance(event, CheckRolled | DamageApplied) or (isinstance(event, CheckRolled) and event.vehicle):
        heading = " · ".join(filter(None, (card.outcome, subject_text.replace("\n", " · "), card.condition_line)))
        return [heading, *card.effect_lines, *([f"-# {card.roll_line}"] if card.roll_line else [])]
    side_effects = [consequence for consequence in consequences if not isinstance(consequence, BlowLanded)]
    own_events, other_events = cards.partition_by_subject(side_effects, roll_cards.get_target_id(event, consequences))
    facts += (
        *cards.list_effect_lines(own_events, localizer),
        *cards.format_named_effects(other_events, localizer),
    )
    facts_text = " · ".join(filter(None, facts))
    return [f"{card.outcome} · {subject_text}", *([f"-# {facts_text}"] if facts_text else [])]


def _format_misses(attacks: Sequence[AttackRolled], localizer: Localizer) -> list[str]:
    first_attack = attacks[0]
    outcome = cards.format_attack_outcome(first_attack, localizer) + (f" ×{len(attacks)}" if attacks[1:] else "")
    names = format_name_list(
        [format_name(attack.subject, localizer) for attack in attacks], localizer, _MAX_FOLDED_NAMES
    )
    rolls = calculations.format_roll_values([*attack.check.rolls for attack in attacks])
    return [f"{outcome} · {names} → {format_name(first_attack.target, localizer)}", f"-# {rolls}"]
