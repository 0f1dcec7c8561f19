"""Resolves the typed name and target of a manoeuvre."""

import re
from collections.abc import Sequence
from itertools import islice

from msgspec.structs import replace

from bot.interactions.completion import strip_label
from bot.interactions.fight_context import FightContext
from bot.locales import LANGUAGES, get_localizer
from rules.analysis.manoeuvre_offers import OfferFinder, is_treatment, takes_target
from rules.core import names
from rules.core.errors import UserError
from rules.core.names import NameEntry
from rules.mechanics.manoeuvres import lookup
from rules.model.actions import UseManoeuvre
from rules.model.cells import match_cell
from rules.model.fighter import Fighter
from rules.model.manoeuvres import Affects, CombatManoeuvre

_PUNCTUATION = re.compile(r"[:：-]")
_QUALIFIER = re.compile(r".*[:：]\s*")
_ALLY_VARIANTS = frozendict({"Guard": "Guard an ally"})
"""For a manoeuvre on oneself, the one that a user means by naming somebody else as its target."""
_MAX_SUGGESTIONS = 8


def list_aliases(manoeuvre: CombatManoeuvre, language: str) -> tuple[str, ...]:
    """Return the display name, then the other accepted inputs: `Improvise: chair` is also `chair`."""
    own_names = (manoeuvre.get_name(language), *manoeuvre.aliases)
    synonyms = (get_localizer(code).phrases.get(f"alias.manoeuvre.{manoeuvre.name}", "") for code in LANGUAGES)
    aliases = (
        *own_names,
        *(pattern.sub("", name) for pattern in (_PUNCTUATION, _QUALIFIER) for name in own_names),
        *",".join(synonyms).split(","),
    )
    return tuple(dict.fromkeys(filter(None, aliases)))


def resolve_manoeuvre(fight_context: FightContext, user: Fighter, text: str) -> CombatManoeuvre:
    rules, language = fight_context.fight_view.rules, fight_context.render_context.localizer.language
    lookup.require_enabled(rules)
    manoeuvres = lookup.list_manoeuvres(rules, user)
    # A full name precedes every other manoeuvre's synonyms.
    for manoeuvre in manoeuvres:
        if names.normalize_name(text) in map(names.normalize_name, manoeuvre.aliases):
            return manoeuvre
    entries: list[NameEntry[CombatManoeuvre]] = [(list_aliases(entry, language), entry) for entry in manoeuvres]
    return names.find_match(strip_label(text, entries), entries, "manoeuvre")


def find_ally_variant(fight_context: FightContext, user: Fighter, manoeuvre: CombatManoeuvre) -> CombatManoeuvre | None:
    if manoeuvre.affects is Affects.SELF and (name := _ALLY_VARIANTS.get(manoeuvre.name)):
        return resolve_manoeuvre(fight_context, user, name)
    return None


def find_area_manoeuvre(fight_context: FightContext, user: Fighter, weapon_name: str | None) -> CombatManoeuvre | None:
    """Return the manoeuvre of the weapon `weapon_name`, or of the one in hand, if that is an area weapon."""
    rules = fight_context.fight_view.rules
    if weapon_name is None and (item := user.held_item) and item.weapon.blast:
        weapon_name = item.weapon.name
    if weapon_name is None or lookup.find_area_item(rules, user, weapon_name) is None:
        return None
    return lookup.find_manoeuvre(rules, user, weapon_name)


def build_action(fight_context: FightContext, user: Fighter, manoeuvre: CombatManoeuvre, target: str) -> UseManoeuvre:
    if manoeuvre.affects is Affects.AREA:
        return build_area_action(fight_context, user, manoeuvre, [target])
    target_id = fight_context.resolve_entity(target).id
    variant = find_ally_variant(fight_context, user, manoeuvre) if target_id != user.id else None
    return UseManoeuvre(user.id, (variant or manoeuvre).name, (target_id,))


def build_area_action(
    fight_context: FightContext, user: Fighter, manoeuvre: CombatManoeuvre, targets: Sequence[str]
) -> UseManoeuvre:
    """Return `manoeuvre` on `targets`: one cell, or lists of names and groups. An exact name precedes a cell."""
    has_map = fight_context.record.fight.state.battle_map is not None
    if has_map and len(targets) == 1 and (cell := match_cell(targets[0].partition(" · ")[0])):
        keys = {names.normalize_name(entity.name) for entity in fight_context.list_entities()}
        if names.normalize_name(cell.name) not in keys:
            return UseManoeuvre(user.id, manoeuvre.name, cell=cell)
    target_ids = tuple(dict.fromkeys([*fight_context.resolve_entity_ids(text) for text in targets]))
    if has_map and len(target_ids) > 1:
        raise UserError("manoeuvre.one_centre")
    return UseManoeuvre(user.id, manoeuvre.name, target_ids)


def build_default_action(fight_context: FightContext, user: Fighter, manoeuvre: CombatManoeuvre) -> UseManoeuvre:
    """Return `manoeuvre` on its only sensible target, or raise `UserError`. Call it through `run_query`."""
    action = UseManoeuvre(user.id, manoeuvre.name)
    if not takes_target(manoeuvre):
        return action
    finder = OfferFinder(fight_context.fight_view.fight, user.id)
    offers = list(islice(finder.iter_offers(manoeuvre), _MAX_SUGGESTIONS))
    if len(offers) > 1:
        suggestions = [finder.fight.fighters[offer.action.target_ids[0]].name for offer in offers]
        raise UserError("manoeuvre.which_target", manoeuvre=manoeuvre.label, suggestions=suggestions)
    if offers:
        return offers[0].action
    # The refusal for the nearest target tells the user what to do.
    nearest_ids = tuple(target.id for target in finder.list_sensible_targets(manoeuvre)[:1])
    if not (nearest_ids or manoeuvre.blast):
        reason = "manoeuvre.no_patient" if is_treatment(manoeuvre) else "manoeuvre.no_candidate"
        raise UserError(reason, manoeuvre=manoeuvre.label)
    return finder.build_offer(replace(action, target_ids=nearest_ids)).action
