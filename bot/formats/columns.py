"""The entry kinds of a file, the columns of each kind, and their localized headers."""

import re
from collections.abc import Collection
from functools import cache
from typing import Literal

from bot.locales import get_aliases, get_localizer
from rules.core.enums import ABILITIES, RANKS
from rules.core.names import normalize_name
from rules.core.record import NamedRecord
from rules.model.battle_map import BattleMap
from rules.model.catalogue import ArmourSet, Encounter, Shield
from rules.model.manoeuvres import CombatManoeuvre
from rules.model.sheet import Sheet, Weapon
from rules.model.vehicle import VehicleModel

EntryKind = Literal["character", "npc", "weapon", "armour", "shield", "vehicle", "manoeuvre", "encounter", "map"]

# Each kind's `Catalogue` field and type, in import order: an entry may refer to entries of earlier kinds.
COLLECTIONS: frozendict[EntryKind, tuple[str, type[NamedRecord]]] = frozendict(
    {
        "weapon": ("weapons", Weapon),
        "armour": ("armour", ArmourSet),
        "shield": ("shields", Shield),
        "vehicle": ("vehicles", VehicleModel),
        "manoeuvre": ("manoeuvres", CombatManoeuvre),
        "npc": ("npcs", Sheet),
        "encounter": ("encounters", Encounter),
        "map": ("maps", BattleMap),
    }
)
KINDS: tuple[EntryKind, ...] = ("character", *COLLECTIONS)

THRESHOLDS = tuple(rank.value for rank in RANKS[:-1])
ZONES = ("head", "body", "limbs")
_SHEET_COLUMNS = (
    *("name", *ABILITIES, "gear", "armour", *ZONES, "shield", *THRESHOLDS, "thresholds", "damage_bonus", "vitality"),
    *("strength", "left_handed", "out_at", "further", "natural", "spare", "wounds", "disabled", "scars", "notes"),
    *("hurt", "form", "form_ja", "forms", "ja", "temperament", "finishes_fallen", "manoeuvres", "is_animal"),
)
COLUMNS_BY_KIND: frozendict[EntryKind, tuple[str, ...]] = frozendict(
    {
        "npc": _SHEET_COLUMNS,
        "weapon": (
            *("name", "class", "power", "type", "motion", "size", "needs", "is_natural", "durability", "range"),
            *("calibre", "capacity", "ep", "modes", "shotgun", "blast", "payload", "ja"),
        ),
        "armour": ("name", "armour", *ZONES, "ja"),
        "shield": ("name", "bonus", "ja"),
        "vehicle": (
            *("name", "cruise", "load", "seats", "acceleration", "braking", "turning", "durability", "armour", "grade"),
            "ja",
        ),
        "map": ("name", "battle_map", "ja"),
        "encounter": (
            *("name", "troops", "ja", "player_position", "description", "description_ja"),
            *("battle_map", "has_fog", "player_cells", "lighting"),
        ),
        "manoeuvre": (
            *("name", "effects", "self_effects", "affects", "range", "blast", "opposition", "check_abilities"),
            *("modifier", "opposing_abilities", "difficulty", "cost", "uses", "once_per_target", "people_only"),
            *("summary", "summary_ja", "ja"),
        ),
    }
)
ALL_COLUMNS = tuple(dict.fromkeys(("kind", *(*columns for columns in COLUMNS_BY_KIND.values()))))
_HEADER_DECORATION = re.compile(r"\((?:m|km/h)\)|[-()\[\]【】.:・*#\"'\ufeff]")


def _get_phrase_key(column: str) -> str:
    """Return the phrase key of the header of `column`. Most headers reuse the phrase of a field or rank."""
    keys = (f"{table}.{column}" for table in ("header", "field", "rank"))
    return next(key for key in keys if key in get_localizer("en"))


def get_header(column: str, language: str) -> str:
    return get_localizer(language)(_get_phrase_key(column))


def _normalize_header(text: str) -> str:
    return _HEADER_DECORATION.sub("", normalize_name(text[:100]))


@cache
def _get_columns_by_header() -> dict[str, str]:
    return {
        _normalize_header(alias): column for column in ALL_COLUMNS for alias in get_aliases(_get_phrase_key(column))
    }


def find_column(text: str) -> str | None:
    """Return the column whose header is `text` in any language, or None."""
    return _get_columns_by_header().get(_normalize_header(text))


def infer_kind(columns: Collection[str]) -> EntryKind:
    """Return the kind that has the most of `columns`, or `npc` in a tie. Used for rows without a `kind` cell."""
    data_columns = set(columns) - {"name", "ja"}
    if data_columns == set(ZONES):
        return "armour"
    # Tables of other kinds often have columns such as `cost` and `effects`, so a majority does not suffice.
    if "effects" in data_columns and data_columns <= {*COLUMNS_BY_KIND["manoeuvre"], "description"}:
        return "manoeuvre"
    kinds = (kind for kind in COLUMNS_BY_KIND if kind != "manoeuvre")
    return max(kinds, key=lambda kind: len(data_columns.intersection(COLUMNS_BY_KIND[kind])))
