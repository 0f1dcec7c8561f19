"""The entry types of a catalogue or library, and the built-in catalogue."""

import tomllib
from functools import cache
from typing import Annotated, Any

from msgspec import Meta, to_builtins
from msgspec.structs import replace

from rules.core import limits
from rules.core.enums import ENEMIES, NEUTRAL, Cover, Light
from rules.core.limits import Description, NonNegativeInt, SignedInt, convert_value
from rules.core.record import NamedRecord, Record
from rules.model.battle_map import BattleMap
from rules.model.cells import Cell
from rules.model.manoeuvres import CombatManoeuvre
from rules.model.rulebook import read_data_file
from rules.model.sheet import Armour, Sheet, Weapon
from rules.model.vehicle import VehicleModel


class ArmourSet(NamedRecord, frozen=True):
    """A named set of armour values."""

    armour: Armour = Armour()


class Shield(NamedRecord, frozen=True):
    """A named shield. `bonus` is added to a block."""

    bonus: NonNegativeInt = 0


class Troop(Record, frozen=True):
    """A group of `count` NPCs created from one `sheet`. A `side` of None means the enemies' side.

    If `is_neutral`, they join the neutral side instead of `side`.

    With a `vehicle`, the NPCs start aboard as many copies of it as they fill, at `speed`, and the first in each drives.
    Each copy has `escape_gap` (V11).
    If `is_leader`, scaling up an encounter leaves `count` unchanged, and scaling down removes this troop last.
    `cells` holds the cells of the first NPCs on their encounter's map. The others start in their side's area.
    """

    sheet: Sheet
    count: Annotated[int, Meta(ge=1, le=limits.MAX_FIGHTERS)] = 1
    side: str | None = None
    hidden: bool = False
    position: SignedInt | None = None
    cover: Cover = Cover.NONE
    cover_durability: NonNegativeInt | None = None
    vehicle: VehicleModel | None = None
    speed: NonNegativeInt = 0
    is_leader: bool = False
    cells: Annotated[tuple[Cell, ...], Meta(max_length=limits.MAX_FIGHTERS)] = ()
    is_neutral: bool = False
    escape_gap: NonNegativeInt = 0

    @property
    def effective_side(self) -> str:
        return NEUTRAL if self.is_neutral else self.side or ENEMIES

    def replace_side(self, side: str) -> Troop:
        """Return a copy whose `effective_side` is `side`."""
        return replace(self, side=None if side in (ENEMIES, NEUTRAL) else side, is_neutral=side == NEUTRAL)


class Encounter(NamedRecord, frozen=True):
    """A named list of troops that are added to a fight together.

    `description` is one line for players to read. `player_position` is the players' starting position in metres,
    and `player_cells` holds their cells on `battle_map`. A `light` of None leaves the scene's unchanged.
    """

    troops: Annotated[tuple[Troop, ...], Meta(max_length=limits.MAX_FIGHTERS)] = ()
    description: Description = ""
    description_ja: Description = ""
    player_position: SignedInt | None = None
    battle_map: BattleMap | None = None
    has_fog: bool = False
    player_cells: Annotated[tuple[Cell, ...], Meta(max_length=limits.MAX_FIGHTERS)] = ()
    light: Light | None = None

    @property
    def scalable_troops(self) -> tuple[Troop, ...]:
        """The troops that are not neutral or, if there is none, all of them."""
        return tuple(troop for troop in self.troops if not troop.is_neutral) or self.troops

    @property
    def npc_count(self) -> int:
        """The number of NPCs in `scalable_troops`."""
        return sum(troop.count for troop in self.scalable_troops)

    def get_description(self, language: str) -> str:
        return NamedRecord(self.description, self.description_ja).get_name(language)


class Catalogue(Record, frozen=True):
    """The built-in entries, or a user's library. `ready_made` holds pregenerated player characters.

    The built-in maps are not in `maps`: `rules.mapgen` builds them.
    """

    weapons: tuple[Weapon, ...] = ()
    armour: tuple[ArmourSet, ...] = ()
    shields: tuple[Shield, ...] = ()
    vehicles: tuple[VehicleModel, ...] = ()
    ready_made: tuple[Sheet, ...] = ()
    npcs: tuple[Sheet, ...] = ()
    encounters: tuple[Encounter, ...] = ()
    maps: tuple[BattleMap, ...] = ()
    manoeuvres: tuple[CombatManoeuvre, ...] = ()


def get_entry_map(entry: NamedRecord) -> BattleMap | None:
    """Return `entry` if it is a map, or its map if it is an encounter."""
    if isinstance(entry, Encounter):
        return entry.battle_map
    return entry if isinstance(entry, BattleMap) else None


def replace_background[L: NamedRecord](entry: L, image_hash: str) -> L:
    """Return `entry` with `image_hash` as the background of its map, if it has one."""
    if isinstance(entry, Encounter) and entry.battle_map:
        return replace(entry, battle_map=replace(entry.battle_map, background=image_hash))
    return replace(entry, background=image_hash) if isinstance(entry, BattleMap) else entry


@cache
def get_builtin_catalogue() -> Catalogue:
    data = tomllib.loads(read_data_file("catalogue.toml")) | tomllib.loads(read_data_file("manoeuvres.toml"))
    weapons = {weapon.name: weapon for weapon in convert_value(data["weapons"], tuple[Weapon, ...])}
    templates = {
        entry["name"]: entry for entry in tomllib.loads(read_data_file("manoeuvre_templates.toml"))["manoeuvres"]
    }
    for sheet in (*data["ready_made"], *data["npcs"]):
        sheet["manoeuvres"] = [templates[name] for name in sheet.get("manoeuvres", ())]
        _resolve_weapon_names(sheet, weapons)
    npcs, vehicles = ({entry["name"]: entry for entry in data[key]} for key in ("npcs", "vehicles"))
    for troop in (*encounter["troops"] for encounter in data["encounters"]):
        troop["sheet"] = npcs[troop["sheet"]]
        if "vehicle" in troop:
            troop["vehicle"] = vehicles[troop["vehicle"]]
    return convert_value(data, Catalogue)


def _resolve_weapon_names(sheet: dict[str, Any], weapons: dict[str, Weapon]) -> None:
    """Replace the weapon names in the raw `sheet` with their definitions from `weapons`, in place."""
    carried = [weapons[name] for name in sheet.pop("weapons", ())]
    sheet["gear"] = [{"weapon": to_builtins(weapon), "loaded": weapon.max_loaded} for weapon in carried]
    for form in sheet["forms"]:
        form["natural"] = [to_builtins(weapons[name]) for name in form.get("natural", ())]
