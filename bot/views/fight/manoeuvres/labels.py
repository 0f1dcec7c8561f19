"""The labels of a manoeuvre that is on offer."""

from bot.locales import Localizer
from bot.views.common.context import RenderContext
from bot.views.common.manoeuvres import describe_effect, describe_manoeuvre
from bot.views.common.text import capitalize_first, escape_markdown, format_percent
from rules.analysis.manoeuvre_offers import Offer
from rules.model.manoeuvres import CombatManoeuvre, Cost


def get_name(manoeuvre: CombatManoeuvre, localizer: Localizer) -> str:
    return capitalize_first(manoeuvre.get_name(localizer.language))


def format_description(manoeuvre: CombatManoeuvre, localizer: Localizer) -> str:
    """Return the author's description of `manoeuvre` or, if it has none, its figures, as Markdown."""
    if description := manoeuvre.get_description(localizer.language):
        return escape_markdown(description)
    if not manoeuvre.blast or manoeuvre.self_effects:
        return capitalize_first(describe_manoeuvre(manoeuvre, localizer))
    # The area page shows the check and the range as a chance.
    effects = (describe_effect(effect, localizer) for effect in manoeuvre.effects)
    return capitalize_first(
        localizer.join_list((*effects, localizer("manoeuvre_figure.blast", metres=manoeuvre.blast)))
    )


def is_estimate(context: RenderContext, offer: Offer) -> bool:
    return offer.opponent is not None and not context.fight_view.knows_defence(offer.opponent)


def format_chance(context: RenderContext, offer: Offer) -> str:
    """Return the chance of `offer`, as an estimate if its opponent's numbers are hidden, or "" if it has no check."""
    if offer.chance is None:
        return ""
    if is_estimate(context, offer):
        return context.localizer("manoeuvre_panel.estimate", chance=format_percent(offer.chance))
    return format_percent(offer.chance)


def format_offer(context: RenderContext, offer: Offer, target_name: str = "") -> str:
    """Return the name of `offer` and any `target_name`, its chance, its cost if free, and its remaining uses."""
    localizer, manoeuvre = context.localizer, offer.manoeuvre
    parts = (
        get_name(manoeuvre, localizer) + (f" → {target_name}" if target_name else ""),
        format_chance(context, offer),
        localizer("panel.free") if manoeuvre.cost is Cost.FREE else "",
        "" if offer.remaining_uses is None else localizer("manoeuvre_panel.uses", count=offer.remaining_uses),
    )
    return " · ".join(filter(None, parts))
