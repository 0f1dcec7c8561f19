"""The manoeuvre panel's list of manoeuvres, and its page of targets."""

from collections.abc import Sequence
from fractions import Fraction

from bot.views.common import condition, layout, manoeuvre_buttons, menus, move_buttons, outcome_style
from bot.views.common.context import RenderContext
from bot.views.common.message import (
    ButtonStyle,
    Component,
    MenuOption,
    Message,
    build_button,
    build_custom_id,
    build_rows,
)
from bot.views.common.text import escape_markdown, format_percent, strip_markdown
from bot.views.fight.manoeuvres import labels
from rules.analysis.manoeuvre_offers import Offer
from rules.mechanics import movement
from rules.model.actions import UseManoeuvre
from rules.model.fighter import Fighter
from rules.model.manoeuvres import Affects, CombatManoeuvre
lazy from bot.views.fight.gm_panel.frame import build_back_button

_MAX_TARGET_BUTTONS = 4


def render_manoeuvre_list(
    context: RenderContext,
    fighter: Fighter,
    ready_fighters: Sequence[Fighter],
    offers: Sequence[Offer],
    open_page: tuple[str, int] = ("", 0),
) -> Message:
    """Render the `offers` of `fighter`. `open_page` is the `(key, page)` of the menu that was paged, if any."""
    localizer = context.localizer
    lines = [outcome_style.format_heading(localizer("manoeuvre_panel.heading", who=escape_markdown(fighter.name)))]
    if conditions := condition.describe_fighter(context.fight_view, fighter, localizer):
        lines.append(f"-# {' · '.join(conditions)}")
    lines += [] if offers else [localizer("manoeuvre_panel.none")]
    components = [layout.build_text(*lines, *format_notes(context, fighter, offers))]
    if offers and offers[0].manoeuvre.affects is Affects.HOLDER:
        button = manoeuvre_buttons.build_escape_button(context, fighter, offers[0].manoeuvre)
        chance = labels.format_chance(context, offers[0]) or format_percent(Fraction(1))
        components.append(layout.build_section(f"🎯 **{chance}**", button))
    fighter_options = menus.build_entity_options(ready_fighters, localizer, [fighter.id])
    for key, placeholder, options in (
        ("by", localizer("panel.fighter"), fighter_options if len(fighter_options) > 1 else []),
        ("pick", localizer("manoeuvre_panel.pick"), [_build_offer_option(context, offer) for offer in offers]),
    ):
        custom_id = build_custom_id("manoeuvre_menu", context.fight_id, context.fight_view.turn, fighter.id, key)
        if options:
            page = menus.get_page_index(key, open_page)
            components.append(menus.build_paged_menu(custom_id, placeholder, options, localizer, page))
    components += build_rows(
        build_button(localizer("button.attack"), build_custom_id("attack_as", context.fight_id, fighter.id), emoji="⚔️"),
        *([move_buttons.build_panel_button(context, fighter.id)] if fighter.cell and not fighter.holder_id else ()),
        *([build_back_button(context)] if context.fight_view.viewer.is_gm else ()),
    )
    return Message(layout=[layout.build_card(*components, colour=outcome_style.NEUTRAL_COLOUR)])


def _build_offer_option(context: RenderContext, offer: Offer) -> MenuOption:
    """Return the option of `offer`. It includes the target only if that is the only one, and then names it."""
    action = offer.action if offer.is_only_target else UseManoeuvre(offer.action.by, offer.action.name)
    target_name = context.fight_view.fight.fighters[action.target_ids[0]].name if action.target_ids else ""
    return MenuOption(
        labels.format_offer(context, offer, target_name),
        manoeuvre_buttons.encode_action(action),
        strip_markdown(labels.format_description(offer.manoeuvre, context.localizer)),
    )


def format_notes(context: RenderContext, fighter: Fighter, offers: Sequence[Offer]) -> list[str]:
    """Return the lines that say that `fighter` would queue or be revealed, and that a chance is an estimate."""
    localizer = context.localizer
    notes = (
        (not context.fight_view.can_act(fighter), localizer("manoeuvre_panel.queued")),
        (fighter.hidden, localizer("manoeuvre_panel.reveals", who=escape_markdown(fighter.name))),
        (any(labels.is_estimate(context, offer) for offer in offers), f"-# {localizer('manoeuvre_panel.ordinary')}"),
    )
    return [note for applies, note in notes if applies]


def format_title(
    context: RenderContext, fighter: Fighter, manoeuvre: CombatManoeuvre, remaining_uses: int | None
) -> list[str]:
    localizer = context.localizer
    uses = "" if remaining_uses is None else f" · {localizer('manoeuvre_panel.uses', count=remaining_uses)}"
    return [
        f"**{escape_markdown(fighter.name)}** · {escape_markdown(labels.get_name(manoeuvre, localizer))}{uses}",
        f"-# {labels.format_description(manoeuvre, localizer)}",
    ]


def build_list_button(context: RenderContext, fighter: Fighter) -> Component:
    return build_button(context.localizer("panel.back"), manoeuvre_buttons.build_list_id(context, fighter.id))


def render_target_page(context: RenderContext, fighter: Fighter, offers: Sequence[Offer], page: int) -> Message:
    """Render one manoeuvre on each of its targets: as buttons if they are few, and otherwise as a menu.

    `offers` is not empty, and stops at `menus.get_option_limit(page)`.
    """
    localizer, manoeuvre = context.localizer, offers[0].manoeuvre
    options = [_build_target_option(context, fighter, offer) for offer in offers]
    text = layout.build_text(
        *format_title(context, fighter, manoeuvre, offers[0].remaining_uses), *format_notes(context, fighter, offers)
    )
    components = [text, layout.build_separator()]
    if len(offers) > _MAX_TARGET_BUTTONS:
        custom_id = manoeuvre_buttons.build_control_id(context, "target", UseManoeuvre(fighter.id, manoeuvre.name))
        is_truncated = len(offers) == menus.get_option_limit(page)
        components.append(
            menus.build_paged_menu(
                custom_id, localizer("panel.target"), options, localizer, page, is_truncated=is_truncated
            )
        )
    else:
        label = localizer("manoeuvre_panel.choose" if context.fight_view.can_act(fighter) else "button.queue")
        components += (
            layout.build_section(
                f"**{escape_markdown(option.label)}**\n-# {escape_markdown(option.description)}",
                build_button(
                    label, manoeuvre_buttons.build_control_id(context, "go", offer.action), ButtonStyle.PRIMARY
                ),
            )
            for offer, option in zip(offers, options, strict=True)
        )
    components += build_rows(build_list_button(context, fighter))
    return Message(layout=[layout.build_card(*components, colour=outcome_style.NEUTRAL_COLOUR)])


def _build_target_option(context: RenderContext, fighter: Fighter, offer: Offer) -> MenuOption:
    target = context.fight_view.fight.fighters[offer.action.target_ids[0]]
    label = " · ".join(filter(None, (target.name, labels.format_chance(context, offer))))
    return MenuOption(label, f"{target.id:x}", describe_target(context, fighter, target))


def describe_target(context: RenderContext, fighter: Fighter, target: Fighter) -> str:
    details = condition.list_status_labels(target, context.localizer)
    distance = movement.get_distance(context.fight_view.state, fighter, target)
    return " · ".join(details if distance is None else (*details, f"{distance} m"))
