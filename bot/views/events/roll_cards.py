"""The content of the card for one attack, check or blow: the outcome, who did what, the effects, and the roll."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.locales import Localizer
from bot.views.common import outcome_style
from bot.views.common.condition import RANK_MARKS
from bot.views.common.text import capitalize_first, format_name, format_signed
from bot.views.events import calculations, cards, changes, chase_cards, manoeuvre_text
from rules.core.enums import Defence, Rank
from rules.model.events import (
    AreaPlaced,
    AttackRolled,
    BlastResolved,
    BlowLanded,
    CheckResult,
    CheckRolled,
    ConditionChanged,
    DamageApplied,
    Event,
    HoldChanged,
    ManoeuvreUsed,
    VehicleDamaged,
)

RollEvent = AttackRolled | CheckRolled | DamageApplied | ManoeuvreUsed | AreaPlaced | BlastResolved
_MAX_TARGET_LINES = 15
HEADLINE_CONDITIONS = frozenset({"stunned", "woke", "treated", "pushed", "fell", "dropped", "surrendered", "defiant"})
"""The conditions that become the heading of a card without a wound. Each has a `headline` phrase."""


class RollCard(NamedTuple):
    """`outcome` is the heading, and `subject_line` says who did what. `notes` are calculations, shown as small text.

    `condition_line` has the changes of condition, such as a disabled part, and directly follows the heading.
    """

    colour: int
    outcome: str
    subject_line: str
    effect_lines: Sequence[str] = ()
    roll_line: str = ""
    notes: Sequence[str] = ()
    condition_line: str = ""

    @property
    def head_lines(self) -> list[str]:
        return [self.outcome, *filter(None, (self.condition_line, self.subject_line))]

    @property
    def body_lines(self) -> list[str]:
        """The lines that follow `head_lines`. The roll is small text if there are effects to read first."""
        roll_lines = [f"-# {self.roll_line}" if self.effect_lines else self.roll_line] if self.roll_line else []
        return [*self.effect_lines, *roll_lines, *(f"-# {note}" for note in self.notes)]

    @property
    def lines(self) -> list[str]:
        return [*self.head_lines, *self.body_lines]


def build_roll_card(event: RollEvent, consequences: Sequence[Event], localizer: Localizer) -> RollCard:
    if isinstance(event, CheckRolled) and event.vehicle:
        return _build_chase_card(event, consequences, localizer)
    if consequences and isinstance(first := consequences[0], ConditionChanged) and first.condition == "flat_tyre":
        effect_lines = [localizer("chase.slowed"), *cards.list_effect_lines(consequences[1:], localizer)]
        return _build_card(event, (), localizer)._replace(
            outcome=localizer("chase.flat_tyre"), effect_lines=effect_lines
        )
    if isinstance(event, AreaPlaced):
        return _build_area_card(event, consequences, localizer)
    if isinstance(event, ManoeuvreUsed | BlastResolved) and _has_target_list(event, consequences):
        return _build_target_list_card(event, consequences, localizer)
    own_events, other_events = cards.partition_by_subject(consequences, get_target_id(event, consequences))
    own_changes = [change for change in own_events if isinstance(change, changes.Change)]
    card = _build_card(event, [other for other in own_events if not isinstance(other, changes.Change)], localizer)
    if own_changes:
        card = _add_changes(card, event, own_events, own_changes, localizer)
    if other_events:
        card = card._replace(effect_lines=[*card.effect_lines, *cards.format_named_effects(other_events, localizer)])
    return card


def _has_target_list(event: ManoeuvreUsed | BlastResolved, consequences: Sequence[Event]) -> bool:
    is_unchecked = isinstance(event, ManoeuvreUsed) and event.check is None
    return is_unchecked or manoeuvre_text.has_several_rolls((event, *consequences))


def get_target_id(event: RollEvent, consequences: Sequence[Event]) -> int:
    """Return the id of the entity whose results the card of `event` reports without a name."""
    match event, consequences:
        case AttackRolled() as attack, _:
            return (attack.bystander or attack.target).id
        case (ManoeuvreUsed(), [HoldChanged() as change, *_]) | (CheckRolled(), [ConditionChanged() as change, *_]):
            return change.subject.id
        case ManoeuvreUsed() as manoeuvre, _:
            return (manoeuvre.target or manoeuvre.subject).id
    return event.subject.id


def _add_changes(
    card: RollCard, event: RollEvent, events: Sequence[Event], own_changes: list[changes.Change], localizer: Localizer
) -> RollCard:
    """Return `card` with `own_changes` below its heading. A knock-out or a manoeuvre's main effect is the heading."""
    first_change, rank = own_changes[0], cards.get_resulting_rank(events)
    if rank and any(_has_condition(change, "knocked_out") for change in own_changes):
        own_changes = [change for change in own_changes if not _has_condition(change, "knocked_out", "fell")]
        wound_lines = [] if any(localizer(f"wound.{rank}") in line for line in card.effect_lines) else [card.outcome]
        card = card._replace(outcome=localizer("headline.knocked_out"), effect_lines=[*wound_lines, *card.effect_lines])
    elif rank is None and _is_successful_manoeuvre(event) and (headline := _format_headline(first_change, localizer)):
        own_changes = own_changes[1:]
        is_hold = isinstance(first_change, HoldChanged) and not first_change.ended
        hints = [localizer("headline.held_hint", who=format_name(first_change.subject, localizer))] if is_hold else []
        colour = outcome_style.NEUTRAL_COLOUR if _has_condition(first_change, "defiant") else card.colour
        card = card._replace(colour=colour, outcome=headline, effect_lines=[*hints, *card.effect_lines])
    sentences = [
        *filter(None, [card.condition_line]),
        *(changes.format_change(change, localizer) for change in own_changes),
    ]
    return card._replace(condition_line=localizer("joiner.sentences").join(sentences))


def _has_condition(change: changes.Change, *conditions: str) -> bool:
    return isinstance(change, ConditionChanged) and change.condition in conditions


def _is_successful_manoeuvre(event: RollEvent) -> bool:
    match event:
        case AttackRolled():
            return event.hit and event.power is None
        case ManoeuvreUsed(check=CheckResult() as check):
            return check.successes > 0
        case BlastResolved():
            return event.defence is not Defence.DIVE or not manoeuvre_text.is_dodged(event)
    return False


def _format_headline(change: changes.Change, localizer: Localizer) -> str:
    if isinstance(change, HoldChanged):
        return localizer("headline.released" if change.ended else "headline.held")
    if isinstance(change, ConditionChanged) and change.condition in HEADLINE_CONDITIONS:
        thing = format_name(change.item, localizer) if change.item else ""
        return localizer(f"headline.{change.condition}", thing=thing)
    return ""


def _build_card(event: RollEvent, consequences: Sequence[Event], localizer: Localizer) -> RollCard:
    match event:
        case AttackRolled():
            return _build_attack_card(event, consequences, localizer)
        case CheckRolled():
            return _build_check_card(event, consequences, localizer)
        case ManoeuvreUsed(check=CheckResult() as check):
            return _build_manoeuvre_card(event, check, consequences, localizer)
        case BlastResolved():
            return _build_blast_card(event, consequences, localizer)
    assert isinstance(event, DamageApplied)
    block = cards.render_damage(event, consequences, localizer)
    colour, outcome, effect_lines = _describe_harm(consequences, localizer)
    return RollCard(colour, outcome, block.lines[0], effect_lines, notes=block.notes)


def _build_attack_card(event: AttackRolled, consequences: Sequence[Event], localizer: Localizer) -> RollCard:
    hit_line = cards.format_attack_outcome(event, localizer)
    if event.bystander:
        colour, outcome, effect_lines = _describe_harm(consequences, localizer)
    elif event.hit and event.manoeuvre and event.power is None:
        colour, outcome, effect_lines = outcome_style.WARNING_COLOUR, hit_line, []
    elif event.hit:
        colour, outcome, effect_lines = _describe_harm(consequences, localizer)
        effect_lines.insert(0, hit_line)
    else:
        colour = outcome_style.NEUTRAL_COLOUR if event.defence is Defence.NONE else outcome_style.DEFENDED_COLOUR
        outcome, effect_lines = hit_line, []
    if event.overrides:
        effect_lines.append(calculations.format_overrides(event, localizer))
    roll_line = _format_roll(event.check, localizer, is_success=event.hit)
    redirection = localizer("joiner.sentences").join(cards.list_redirection_lines(event, localizer))
    subject_line = cards.format_attack_subject(event, localizer)
    notes = cards.list_attack_notes(event, consequences, localizer)
    return RollCard(colour, outcome, subject_line, effect_lines, roll_line, notes, redirection)


def _build_manoeuvre_card(
    event: ManoeuvreUsed, check: CheckResult, consequences: Sequence[Event], localizer: Localizer
) -> RollCard:
    block, is_success = manoeuvre_text.render_manoeuvre(event, (), localizer), check.successes > 0
    colour, effect_lines = outcome_style.get_success_colour(is_success=is_success), list[str]()
    outcome = localizer("card.success" if is_success else "card.failure")
    if is_success and cards.get_resulting_rank(consequences):
        colour, outcome, effect_lines = _describe_harm(consequences, localizer)
    else:
        effect_lines = cards.list_effect_lines(consequences, localizer)
    roll_line = _format_roll(check, localizer, is_success=is_success)
    return RollCard(colour, outcome, block.lines[0], effect_lines, roll_line, block.notes)


def _build_blast_card(event: BlastResolved, consequences: Sequence[Event], localizer: Localizer) -> RollCard:
    """Build the card of one fighter, who chose a defence against an area attack."""
    is_dodged, notes = manoeuvre_text.is_dodged(event), list[str]()
    if event.part and cards.get_resulting_rank(consequences):
        colour, outcome, effect_lines = _describe_harm(consequences, localizer)
        hit_text = localizer("card.hit_on", hit=localizer("card.hit"), part=localizer.translate_enum(event.part))
        effect_lines[:0] = [f"🎯 **{hit_text}**", *([localizer("area.halved")] if is_dodged else [])]
        notes = cards.list_damage_notes(consequences, manoeuvre_text.format_blast_power(event, localizer), localizer)
    elif is_dodged:
        colour, outcome, effect_lines = outcome_style.DEFENDED_COLOUR, localizer(f"card.missed.{event.defence}"), []
    else:
        colour, outcome, effect_lines = outcome_style.WARNING_COLOUR, f"🎯 **{localizer('card.hit')}**", []
    roll_line = ""
    if event.check:
        roll_text = _format_roll(event.check, localizer, is_success=is_dodged)
        roll_line = f"{localizer.translate_enum(event.defence)} {roll_text}"
        notes[:0] = filter(None, [calculations.format_check(event.check, localizer)])
    subject_line = manoeuvre_text.render_blast(event, (), localizer).lines[0]
    return RollCard(colour, outcome, subject_line, effect_lines, roll_line, notes)


def _get_group_colour(events: Sequence[Event]) -> int:
    rank = cards.get_resulting_rank(events)
    return outcome_style.RANK_COLOURS[rank] if rank else outcome_style.WARNING_COLOUR


def _build_area_card(event: AreaPlaced, consequences: Sequence[Event], localizer: Localizer) -> RollCard:
    name, check = capitalize_first(format_name(event.source, localizer)), event.check
    return RollCard(
        _get_group_colour(consequences) if consequences or not event.smoke_rounds else outcome_style.NEUTRAL_COLOUR,
        f"{'☁️' if event.smoke_rounds else '💥'} **{name}**",
        f"{manoeuvre_text.format_area_subject(event, localizer)}\n{manoeuvre_text.format_landing(event, localizer)}",
        [
            *manoeuvre_text.format_smoke_lines(event, localizer),
            *manoeuvre_text.format_target_lines(consequences, localizer, _MAX_TARGET_LINES),
        ],
        _format_roll(check, localizer, is_success=check.successes > 0) if check else "",
        manoeuvre_text.render_area(event, (), localizer).notes,
    )


def _build_target_list_card(
    event: ManoeuvreUsed | BlastResolved, consequences: Sequence[Event], localizer: Localizer
) -> RollCard:
    """Build a card that is headed by the name of the manoeuvre or weapon, and lists its results."""
    group = (event, *consequences)
    if isinstance(event, BlastResolved):
        outcome, subject_line = f"💥 **{capitalize_first(format_name(event.source, localizer))}**", ""
    else:
        outcome = f"✨ **{capitalize_first(format_name(event.manoeuvre, localizer))}**"
        target = None if manoeuvre_text.has_several_rolls(group) else event.target
        subject_line = manoeuvre_text.format_participants(event.subject, target, localizer)
    if manoeuvre_text.has_several_rolls(group):
        lines = manoeuvre_text.format_target_lines(group, localizer, _MAX_TARGET_LINES)
    else:
        lines = cards.format_named_effects(consequences, localizer) or [localizer("area.unaffected")]
    return RollCard(_get_group_colour(consequences), outcome, subject_line, lines)


def _build_check_card(event: CheckRolled, consequences: Sequence[Event], localizer: Localizer) -> RollCard:
    block, is_success = cards.render_check(event, consequences, localizer), event.check.successes > 0
    return RollCard(
        outcome_style.get_success_colour(is_success=is_success),
        localizer("card.success" if is_success else "card.failure"),
        block.lines[0],
        cards.list_effect_lines(consequences, localizer),
        _format_roll(event.check, localizer, is_success=is_success),
        block.notes,
    )


def _build_chase_card(event: CheckRolled, consequences: Sequence[Event], localizer: Localizer) -> RollCard:
    block, is_success = chase_cards.render_check(event, consequences, localizer), event.check.successes > 0
    subject_line, _, *effect_lines = block.lines
    return RollCard(
        outcome_style.get_success_colour(is_success=is_success),
        chase_cards.format_outcome(event, localizer),
        subject_line,
        effect_lines,
        _format_roll(event.check, localizer, is_success=is_success),
        block.notes,
    )


def _describe_harm(consequences: Sequence[Event], localizer: Localizer) -> tuple[int, str, list[str]]:
    """Return the colour and heading for the `consequences` of a hit, and lines for what the heading omits."""
    blows = [event for event in consequences if isinstance(event, BlowLanded)]
    rank = cards.get_resulting_rank(consequences)
    if rank is None:
        dent = next((event for event in consequences if isinstance(event, VehicleDamaged)), None)
        outcome = localizer("result.dented", damage=dent.damage) if dent else localizer("result.weapon_hit")
        lines = [localizer("result.total_damage", total=dent.total, durability=dent.durability)] if dent else []
        lines += cards.list_effect_lines([event for event in consequences if event is not dent], localizer)
        return outcome_style.WARNING_COLOUR, outcome, lines
    lines = []
    if len(blows) == 1 and blows[0].rank is rank:
        # The heading already names the wound.
        if blows[0].penalty and rank not in (Rank.UNHURT, Rank.DEAD):
            lines.append(localizer("result.penalty", penalty=format_signed(blows[0].penalty)))
        consequences = [event for event in consequences if event is not blows[0]]
    lines += cards.list_effect_lines(consequences, localizer)
    return outcome_style.RANK_COLOURS[rank], f"{RANK_MARKS[rank]} {localizer(f'wound.{rank}')}", lines


def _format_roll(check: CheckResult, localizer: Localizer, *, is_success: bool) -> str:
    """Format the roll beside the number that it needed or, if that is hidden, with whether it was low enough."""
    rolls = calculations.format_rolls(check)
    if check.chance is not None:
        return localizer("result.roll", rolls=rolls, chance=check.chance)
    return localizer("result.roll_low" if is_success else "result.roll_high", rolls=rolls)
