"""The manoeuvre panel's page for an area, and the odds of an area weapon."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from bot.views.common import layout, manoeuvre_buttons, menus, move_buttons, outcome_style
from bot.views.common.context import RenderContext
from bot.views.common.message import (
    ButtonStyle,
    Component,
    File,
    MenuOption,
    Message,
    build_button,
    build_custom_id,
    build_rows,
)
from bot.views.common.text import escape_markdown, format_name_list, format_percent
from bot.views.fight import errors
from bot.views.fight.manoeuvres import panel
from rules.analysis.area_odds import AreaTarget, BlastOdds
from rules.analysis.manoeuvre_offers import Offer
from rules.core.errors import UserError
from rules.engine.manoeuvre_candidates import MAX_NAMED_TARGETS
from rules.model.actions import UseManoeuvre
from rules.model.cells import Cell
from rules.model.fighter import Fighter
from rules.model.manoeuvres import CombatManoeuvre

_MAX_NAMES_SHOWN = 6
_ARROWS = frozendict({"←": (-1, 0), "↑": (0, -1), "↓": (0, 1), "→": (1, 0)})


class AreaDraft(NamedTuple):
    """The area composed so far, with its offer or the error that prevents it, and the `targets` in it.

    `candidates` are the fighters on whom it may be centred, and `centre` is its cell on a map.
    """

    action: UseManoeuvre
    user: Fighter
    manoeuvre: CombatManoeuvre
    offer_or_error: Offer | UserError
    targets: Sequence[AreaTarget]
    candidates: Sequence[Fighter]
    centre: Cell | None


def render_area_page(context: RenderContext, draft: AreaDraft, picture: File | None, page: int = 0) -> Message:
    localizer, user = context.localizer, draft.user
    has_friends = any(target.is_friendly for target in draft.targets)
    lines, buttons = _format_title(context, draft), []
    if isinstance(draft.offer_or_error, UserError):
        lines.append(f"⛔ {errors.format_error(draft.offer_or_error, localizer)}")
        buttons += [move_buttons.build_panel_button(context, user.id)] if user.cell else []
    else:
        lines += (*_format_outcome(context, draft, draft.offer_or_error), *panel.format_notes(context, user, ()))
        key = "manoeuvre_panel.use_anyway" if has_friends else "manoeuvre_panel.use"
        label, emoji = (localizer(key), "💥") if context.fight_view.can_act(user) else (localizer("button.queue"), "⏳")
        custom_id = manoeuvre_buttons.build_control_id(context, "go", draft.action)
        buttons.append(build_button(label, custom_id, ButtonStyle.DANGER, emoji))
    components = [
        layout.build_text(*lines),
        layout.build_picture(picture.name, picture.alt_text) if picture else layout.build_separator(),
        *_build_target_menu(context, draft, page),
        *_build_cell_row(context, draft),
        *build_rows(*buttons, panel.build_list_button(context, user)),
    ]
    is_warning = has_friends or isinstance(draft.offer_or_error, UserError)
    colour = outcome_style.WARNING_COLOUR if is_warning else outcome_style.NEUTRAL_COLOUR
    return Message(files=[picture] if picture else (), layout=[layout.build_card(*components, colour=colour)])


def _format_title(context: RenderContext, draft: AreaDraft) -> list[str]:
    remaining_uses = draft.offer_or_error.remaining_uses if isinstance(draft.offer_or_error, Offer) else None
    return panel.format_title(context, draft.user, draft.manoeuvre, remaining_uses)


def _format_outcome(context: RenderContext, draft: AreaDraft, offer: Offer) -> Iterator[str]:
    """Yield the chance of landing on the centre, the targets in each band, and a warning of friends among them."""
    localizer = context.localizer

    def format_names(targets: Sequence[AreaTarget]) -> str:
        names = [escape_markdown(target.entity.name) for target in targets]
        return format_name_list(names, localizer, _MAX_NAMES_SHOWN)

    if offer.chance is not None:
        chance = format_percent(offer.chance)
        yield outcome_style.format_heading(
            localizer("manoeuvre_panel.lands_at", chance=chance, cell=draft.centre.name)
            if draft.centre
            else localizer("manoeuvre_panel.lands", chance=chance)
        )
    for divisor, band in groupby(draft.targets, lambda target: target.divisor):
        names = format_names(list(band))
        yield (
            localizer("manoeuvre_panel.caught", names=names)
            if divisor == 1
            else localizer("manoeuvre_panel.caught_outer", names=names, divisor=divisor)
        )
    if friends := [target for target in draft.targets if target.is_friendly]:
        yield localizer("manoeuvre_panel.friends", names=format_names(friends))
    elif not draft.targets and draft.manoeuvre.blow:
        yield localizer("manoeuvre_panel.nobody")


def _build_target_menu(context: RenderContext, draft: AreaDraft, page: int) -> list[Component]:
    """Return the menu of the centre or, without a map or positions, of the fighters that the area catches."""
    localizer, user = context.localizer, draft.user
    options = [
        MenuOption(
            target.name,
            f"{target.id:x}",
            panel.describe_target(context, user, target),
            target.id in draft.action.target_ids,
        )
        for target in draft.candidates
    ]
    if not options:
        return []
    is_list = not user.cell and any(target.position is None for target in draft.candidates)
    max_count = (MAX_NAMED_TARGETS if context.match else manoeuvre_buttons.MAX_TARGETS) if is_list else 1
    title = localizer("manoeuvre_panel.group", most=max_count) if is_list else localizer("manoeuvre_panel.centre")
    custom_id = manoeuvre_buttons.build_control_id(context, "centre", draft.action)
    is_truncated = len(options) >= menus.get_option_limit(page)
    return [
        layout.build_text(f"-# {title}"),
        menus.build_paged_menu(custom_id, title, options, localizer, page, max_count, is_truncated=is_truncated),
    ]


def _build_cell_row(context: RenderContext, draft: AreaDraft) -> list[Component]:
    """Return the buttons that shift the centre by one cell, and the one that opens a form for any cell."""
    battle_map, centre, action = context.fight_view.state.battle_map, draft.centre, draft.action
    if not (battle_map and centre and draft.manoeuvre.range):
        return []
    cells = {arrow: Cell(centre.column + right, centre.row + down) for arrow, (right, down) in _ARROWS.items()}
    arrow_buttons = [
        build_button(
            arrow, manoeuvre_buttons.build_control_id(context, "open", UseManoeuvre(action.by, action.name, cell=cell))
        )
        for arrow, cell in cells.items()
        if min(cell) >= 0 and battle_map.contains_cell(cell)
    ]
    encoded_action = manoeuvre_buttons.encode_action(UseManoeuvre(action.by, action.name))
    form_id = build_custom_id("manoeuvre_form", context.fight_id, context.fight_view.turn, encoded_action)
    return build_rows(*arrow_buttons, build_button(context.localizer("move_panel.cell"), form_id))


def render_area_odds(
    context: RenderContext, draft: AreaDraft, offer: Offer, odds_by_fighter: Mapping[int, BlastOdds]
) -> Message:
    """Render the odds of `offer`, then those of each of its targets in `odds_by_fighter`."""
    localizer, fight_view = context.localizer, context.fight_view
    lines = [*_format_title(context, draft), *_format_outcome(context, draft, offer)]
    fighters = [fight_view.fight.fighters[fighter_id] for fighter_id in odds_by_fighter]
    lines += ("", localizer("manoeuvre_panel.if_it_lands")) if fighters else ()
    for fighter, odds in zip(fighters, odds_by_fighter.values(), strict=True):
        chances = {"odds.wounded": odds.wounds, "odds.stuns": odds.stuns, "odds.stops": odds.stops}
        effect_lines = [
            localizer(key, chance=format_percent(chance, decimal_places=1)) for key, chance in chances.items() if chance
        ]
        lines += (f"**{escape_markdown(fighter.name)}**", *(effect_lines or [localizer("odds.unharmed")]))
    if not all(map(fight_view.knows_defence, fighters)):
        lines.append(f"-# {localizer('odds.ordinary')}")
    return Message(layout=layout.build_text_cards(lines, outcome_style.NEUTRAL_COLOUR))
