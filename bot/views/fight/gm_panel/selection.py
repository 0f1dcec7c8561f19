"""Selections of fighters and vehicles, encoded as keys that are short enough for a `custom_id`.

A key names everyone, a side, a group or one entity. It is resolved against the fight as it is at each interaction.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bot.views.common import menus
from bot.views.common.context import RenderContext
from bot.views.common.message import Component, MenuOption
from bot.views.common.text import append_remarks, get_side_label
from rules.model.fighter import Fighter
from rules.model.vehicle import Vehicle

MAX_KEYS = 5
KEY_SEPARATOR = "."
_EVERYONE_KEY = "*"


class Selection(NamedTuple):
    """`keys` are the selected keys that still exist, and `entities` their distinct members."""

    keys: Sequence[str]
    entities: Sequence[Fighter | Vehicle]

    @property
    def encoded_keys(self) -> str:
        return KEY_SEPARATOR.join(self.keys)

    @property
    def entity_ids(self) -> tuple[int, ...]:
        return tuple(entity.id for entity in self.entities)

    @property
    def fighters(self) -> list[Fighter]:
        return [entity for entity in self.entities if isinstance(entity, Fighter)]


class _Collection(NamedTuple):
    label: str
    description: str
    members: Sequence[Fighter]


def group_fighters(fighters: Iterable[Fighter]) -> list[list[Fighter]]:
    """Return `fighters` grouped by side, group name and whether they are hidden."""
    groups: dict[tuple[str, str, bool], list[Fighter]] = {}
    for fighter in fighters:
        groups.setdefault((fighter.side, fighter.group, fighter.hidden), []).append(fighter)
    return list(groups.values())


def get_group_label(members: Sequence[Fighter]) -> str:
    return members[0].name if len(members) == 1 else f"{members[0].group} ×{len(members)}"


def _index_collections(context: RenderContext) -> dict[str, _Collection]:
    """Return everyone, each side and each group, by key."""
    localizer, fighters = context.localizer, context.fight_view.fighters
    collections = {_EVERYONE_KEY: _Collection(localizer("gm_panel.everyone"), "", fighters)}
    for side in context.fight_view.state.sides:
        members = [fighter for fighter in fighters if fighter.side == side]
        description = localizer("gm_panel.whole_side", count=len(members))
        collections[f"s{menus.hash_value(side)}"] = _Collection(get_side_label(side, localizer), description, members)
    for members in group_fighters(fighters):
        first = members[0]
        remarks = [localizer("field.hidden")] if first.hidden else []
        description = append_remarks(get_side_label(first.side, localizer), remarks, localizer)
        key = f"g{menus.hash_value((first.side, first.group, first.hidden))}"
        collections[key] = _Collection(get_group_label(members), description, members)
    return collections


def _list_entities(context: RenderContext) -> list[Fighter | Vehicle]:
    return [*context.fight_view.fighters, *context.fight_view.vehicles.values()]


def resolve_selection(context: RenderContext, encoded_keys: str) -> Selection:
    """Return the selection for the first `MAX_KEYS` of `encoded_keys`, omitting keys that no longer exist."""
    members_by_key: dict[str, Sequence[Fighter | Vehicle]] = {
        **{f"{entity.id:x}": [entity] for entity in _list_entities(context)},
        **{key: collection.members for key, collection in _index_collections(context).items()},
    }
    keys = [key for key in dict.fromkeys(encoded_keys.split(KEY_SEPARATOR)) if members_by_key.get(key)][:MAX_KEYS]
    return Selection(keys, list({entity.id: entity for key in keys for entity in members_by_key[key]}.values()))


def build_selection_menu(
    context: RenderContext, custom_id: str, placeholder: str, *, page: int = 0, is_hidden_only: bool = False
) -> Component:
    """Return a paged menu of everyone, the sides, the groups, the ungrouped entities, then the groups' members."""
    options = [
        MenuOption(collection.label, key, collection.description)
        for key, collection in _index_collections(context).items()
        if len(collection.members) > 1
        and (not is_hidden_only or key == _EVERYONE_KEY or all(member.hidden for member in collection.members))
    ]
    groups = group_fighters(context.fight_view.fighters)
    grouped_ids = {fighter.id for members in groups if len(members) > 1 for fighter in members}
    entities = [entity for entity in _list_entities(context) if entity.hidden or not is_hidden_only]
    entities.sort(key=lambda entity: entity.id in grouped_ids)
    options += menus.build_entity_options(entities, context.localizer)
    return menus.build_paged_menu(custom_id, placeholder, options, context.localizer, page, MAX_KEYS)
