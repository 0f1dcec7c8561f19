"""Short descriptions of what manoeuvres leave in a fight: holds, stances and smoke."""

from collections.abc import Iterator

from bot.locales import Localizer
from bot.views.common.text import escape_markdown, format_name_list, format_number
from rules.model.fight import FightState
from rules.model.fighter import Fighter
from rules.model.manoeuvres import Smoke, StanceKind
from rules.visibility.fight_view import FightView

_MAX_LISTED_CLOUDS = 4
_MAX_LISTED_NAMES = 4


def iter_state_labels(fight_view: FightView, fighter: Fighter, localizer: Localizer) -> Iterator[str]:
    """Yield the holds and stances of `fighter`, except those that concern a fighter hidden from the viewer."""
    if holder_name := _find_name(fight_view, fighter.holder_id):
        yield localizer("fighter_state.held", who=holder_name)
    if captive_name := _find_name(fight_view, fighter.captive_id):
        yield localizer("fighter_state.holding", who=captive_name)
    for stance in fighter.stances if fighter.is_fighting else ():
        target_name = _find_name(fight_view, stance.target_id)
        if stance.kind is not StanceKind.COUNTERED and (target_name or stance.target_id is None):
            yield localizer(f"stance_state.{stance.kind}", who=target_name)


def _find_name(fight_view: FightView, entity_id: int | None) -> str:
    """Return the escaped name of `entity_id`, or an empty string if it is None or hidden from the viewer."""
    entity = None if entity_id is None else fight_view.get_entity(entity_id)
    return escape_markdown(entity.name) if entity else ""


def count_remaining_rounds(state: FightState, smoke: Smoke) -> int:
    """Return the rounds until `smoke` clears. The round in which it clears counts as 1."""
    return max(1, smoke.until - state.round)


def list_smoke_lines(fight_view: FightView, localizer: Localizer) -> list[str]:
    """Return a line for each of the newest clouds, with its location and remaining rounds."""
    state = fight_view.state
    lines = [_format_smoke(fight_view, smoke, localizer) for smoke in state.smoke[-_MAX_LISTED_CLOUDS:]]
    omitted_count = len(state.smoke) - len(lines)
    return [*lines, f"-# {localizer('smoke.omitted', count=omitted_count)}"] if omitted_count else lines


def _format_smoke(fight_view: FightView, smoke: Smoke, localizer: Localizer) -> str:
    area, locations = smoke.area, list[str]()
    if area.cell or area.position is not None:
        centre = area.cell.name if area.cell else f"{format_number(area.position or 0)} m"
        locations += (f"📍{centre}", localizer("manoeuvre_figure.blast", metres=area.radius))
    if names := [name for entity_id in area.entity_ids if (name := _find_name(fight_view, entity_id))]:
        locations.append(format_name_list(names, localizer, _MAX_LISTED_NAMES))
    heading = localizer.pluralize("smoke.line", count_remaining_rounds(fight_view.state, smoke))
    return " · ".join((heading, *locations))
