"""The rule tables and switches of a fight, and the merging of house rules into the standard tables."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property
from importlib.resources import files
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field, to_builtins

from rules.core.enums import (
    CriticalResult,
    DamageType,
    Light,
    ModifierColumn,
    Rank,
    Surface,
    TerrainGrade,
    WeaponClass,
    Weather,
)
from rules.core.errors import UserError
from rules.core.limits import NonNegativeInt, PositiveInt, SignedInt, convert_value
from rules.core.names import normalize_characters
from rules.core.record import Record
from rules.model.manoeuvres import CheckModifier
from rules.model.rule_ranges import clamp_to_ranges
from rules.model.sheet import Form, Sheet, Thresholds, Weapon, validate_thresholds

Factor = Annotated[float, Meta(ge=0, le=100)]
Percent = Annotated[int, Meta(ge=0, le=100)]
LocationResult = Literal[
    "brain", "head", "torso", "vitals", "weapon", "hand", "foot", "eye", "near_arm", "far_arm", "near_leg", "far_leg"
]

_TOTALS_OF_3D6 = range(3, 19)
_ROLL_RANGE = re.compile(r"([0-9]{1,3})(?:\s*[-~〜]\s*([0-9]{1,3}))?")
_UNMERGED_TABLES = ("locations", "criticals")


class OptionalRules(Record, frozen=True, omit_defaults=False):
    """Optional rules.

    `locations` enables hit locations, and `unaimed` is where an attack without an aim lands. `wound_penalty` selects
    the worst wound's penalty or the sum of all. `lucky_hits_stray` lets a lucky hit land away from its aim. `auto_max`
    limits the full-auto bullets at one target. `manoeuvres` enables manoeuvres, areas, Dive and Counter (X).
    """

    locations: bool
    unaimed: Literal["torso", "random"]
    wound_penalty: Literal["worst", "sum"]
    lucky_hits_stray: bool
    auto_max: PositiveInt | None = None
    manoeuvres: bool = True


class SheetDefaults(Record, frozen=True):
    """The values used for a sheet's unset fields. `natural` lists the natural weapons."""

    thresholds: Thresholds
    vitality: PositiveInt
    natural: Annotated[tuple[Weapon, ...], Meta(min_length=1, max_length=6)]


class ChanceTable(Record, frozen=True):
    """The success percentage of a check (C1): `even` plus `step` per point of margin, from `least` to `most`."""

    even: Percent
    step: Annotated[int, Meta(ge=1, le=100)]
    least: Percent
    most: Percent


class MovementTable(Record, frozen=True):
    """Movement in metres per round, by posture (T4). `run` is the multiplier for running."""

    base: NonNegativeInt
    propped: NonNegativeInt
    crawling: NonNegativeInt
    run: PositiveInt


class RangeBand(Record, frozen=True):
    """The to-hit modifier and power divisor at distances up to `times` a weapon's effective range (G1)."""

    times: PositiveInt
    to_hit: SignedInt
    divisor: PositiveInt


class ShootingTable(Record, frozen=True):
    """The constants of shooting (G2 to G6).

    `cover` and `auto` are the to-hit modifiers for partial cover and full auto. `auto_bullets` is the default bullet
    count of full auto. A burst fires `burst_rounds` rounds and multiplies power by `burst_power`. A shotgun hit is
    `shotgun_blows` blows. A gun requires `strength_per_ep` strength for each point of its `ep`.
    """

    cover: SignedInt
    auto: SignedInt
    auto_bullets: PositiveInt
    burst_rounds: PositiveInt
    burst_power: Factor
    shotgun_blows: Annotated[int, Meta(ge=1, le=10)]
    strength_per_ep: NonNegativeInt


class BodyTable(Record, frozen=True):
    """The constants of hit locations (L4, L5, L11).

    `skull` is the skull's armour, and `blinding` is the damage threshold for blinding an eye. `slow_recovery` is the
    largest margin by which a recovery roll can fail and the part still heal with time.
    """

    skull: NonNegativeInt
    blinding: NonNegativeInt
    slow_recovery: NonNegativeInt


class ManoeuvreTable(Record, frozen=True):
    """The constants of holds, areas and the optional defences (X).

    `held` modifies a held fighter's attacks and defences, `dive` a dodge and `counter` a parry. `reach` is in metres,
    without a map. An area's check is against `area_difficulty`, and a miss scatters it by `scatter` radii.
    """

    held: CheckModifier
    dive: CheckModifier
    counter: CheckModifier
    reach: Annotated[int, Meta(ge=0, le=100)]
    area_difficulty: CheckModifier
    scatter: Annotated[int, Meta(ge=1, le=10)]


class ChaseTable(Record, frozen=True):
    """The constants of chases (V8 to V10). Two vehicles within `level` metres are level.

    A ram's power is `ram_armour` × armour + speed ÷ `ram_speed_divisor`, and ÷ `ram_loser_divisor` for the loser.
    `tyre` is the aim's modifier, and `tyre_power` the least power that bursts one. `leap` is a leap's difficulty.
    """

    level: Annotated[int, Meta(ge=0, le=1000)]
    ram_armour: Annotated[int, Meta(ge=0, le=100)]
    ram_speed_divisor: Annotated[int, Meta(ge=1, le=1000)]
    ram_loser_divisor: Annotated[int, Meta(ge=1, le=1000)]
    tyre: Annotated[int, Meta(ge=-100, le=100)]
    tyre_power: Annotated[int, Meta(ge=0, le=1000)]
    leap: Annotated[int, Meta(ge=-100, le=100)]


class RankRow(Record, frozen=True):
    """The wound penalty and healing time of one rank (W1). A `days` of 0 means that it does not heal with time."""

    penalty: SignedInt
    days: NonNegativeInt


def _load_standard_light() -> dict[Light, int]:
    """Return the `light` table of a stored rulebook that has none."""
    return convert_value(_load_standard_tables()["light"], dict[Light, int])


def _load_standard_manoeuvres() -> ManoeuvreTable:
    return convert_value(_load_standard_tables()["manoeuvres"], ManoeuvreTable)


def _load_standard_chases() -> ChaseTable:
    """Return the `chases` table of a stored rulebook that has none."""
    return convert_value(_load_standard_tables()["chases"], ChaseTable)


class Rulebook(Struct, frozen=True, forbid_unknown_fields=True, dict=True, weakref=True):
    """All rule tables, as in rules/data/tables.toml. The field names are the keys of house-rule files.

    `ordinary` holds the sheet defaults, and `states` the modifiers for each condition (C3). `ease` is added to the
    defence against each weapon class (A2). `locations` and `criticals` are keyed by ranges of 3d6, such as `9-11`. A
    crash's power is the speed in km/h divided by `crash_divisor`. `light` is added to every attack (S1).
    """

    switches: OptionalRules
    ordinary: SheetDefaults
    chance: ChanceTable
    difficulties: dict[str, SignedInt]
    states: dict[str, dict[ModifierColumn, SignedInt]]
    movement: MovementTable
    ease: dict[WeaponClass, SignedInt]
    ranges: Annotated[tuple[RangeBand, ...], Meta(min_length=1, max_length=10)]
    shooting: ShootingTable
    multipliers: dict[str, dict[DamageType, Factor]]
    ranks: dict[Rank, RankRow]
    aims: dict[str, SignedInt]
    locations: dict[str, LocationResult]
    criticals: dict[str, CriticalResult]
    body: BodyTable
    surfaces: dict[Surface, dict[TerrainGrade, SignedInt | Literal["impassable"]]]
    weather: dict[Weather, SignedInt]
    crash_divisor: PositiveInt
    light: dict[Light, SignedInt] = field(default_factory=_load_standard_light)
    manoeuvres: ManoeuvreTable = field(default_factory=_load_standard_manoeuvres)
    chases: ChaseTable = field(default_factory=_load_standard_chases)

    def __post_init__(self) -> None:
        validate_thresholds(self.ordinary.thresholds)
        _expand_roll_table("locations", self.locations)
        _expand_roll_table("criticals", self.criticals)
        range_multiples = [band.times for band in self.ranges]
        if range_multiples != sorted(set(range_multiples)):
            raise UserError("table.disorder", table="ranges")
        if self.chance.least > self.chance.most:
            raise UserError("table.disorder", table="chance")

    @cached_property
    def location_results(self) -> dict[int, LocationResult]:
        return _expand_roll_table("locations", self.locations)

    @cached_property
    def critical_results(self) -> dict[int, CriticalResult]:
        return _expand_roll_table("criticals", self.criticals)

    def get_thresholds(self, form: Form) -> Thresholds:
        return form.thresholds or self.ordinary.thresholds

    def get_natural_weapons(self, form: Form) -> tuple[Weapon, ...]:
        return form.natural or self.ordinary.natural

    def get_vitality(self, sheet: Sheet) -> int:
        return sheet.vitality or self.ordinary.vitality


def _expand_roll_table[T](table_name: str, rows: Mapping[str, T]) -> dict[int, T]:
    """Return `rows`, whose keys are ranges such as `9-11`, keyed by total. Each total of 3d6 must occur once."""
    results: dict[int, T] = {}
    for span, result in rows.items():
        match = _ROLL_RANGE.fullmatch(normalize_characters(span))
        rolls = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not rolls or rolls[0] not in _TOTALS_OF_3D6 or rolls[-1] not in _TOTALS_OF_3D6:
            raise UserError("table.span", table=table_name, span=span[:20])
        if duplicates := [roll for roll in rolls if roll in results]:
            raise UserError("table.overlap", table=table_name, rolls=duplicates)
        results.update(dict.fromkeys(rolls, result))
    if missing := [roll for roll in _TOTALS_OF_3D6 if roll not in results]:
        raise UserError("table.gap", table=table_name, rolls=missing)
    return results


def read_data_file(name: str) -> str:
    return files("rules").joinpath("data", name).read_text(encoding="utf-8")


@cache
def _load_standard_tables() -> dict[str, Any]:
    tables = tomllib.loads(read_data_file("tables.toml"))
    tables["switches"]["auto_max"] = None
    return tables


@cache
def get_standard_rulebook() -> Rulebook:
    return build_rulebook(())


def build_rulebook(house_rules: Iterable[Mapping[str, Any]]) -> Rulebook:
    """Return the standard rulebook with each item of `house_rules` merged in order, and its values clamped."""
    tables = _load_standard_tables()
    for overrides in house_rules:
        tables = _merge_overrides(tables, overrides, "")
    try:
        return clamp_rulebook(convert_value(tables, Rulebook))
    except UserError as error:
        if "[...]" not in str(error.params.get("field")):
            raise
        # msgspec's error omits dictionary keys, so each change is validated alone to find the invalid one.
        for path, change in _iter_changes(_load_standard_tables(), tables, ""):
            if _get_error_params(change) == error.params:
                error.params["field"] = path
                break
        raise


def clamp_rulebook(rules: Rulebook) -> Rulebook:
    """Return `rules` with every value in range. A stored rulebook may predate the ranges."""
    return convert_value(clamp_to_ranges(to_builtins(rules)), Rulebook)


def _iter_changes(
    base: Mapping[str, Any], tables: Mapping[str, Any], path: str
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield the path of each difference between `base` and `tables`, and an override that makes only that change."""
    for key, old in base.items():
        if _is_mergeable(old, tables[key], path + key):
            yield from ((name, {key: change}) for name, change in _iter_changes(old, tables[key], f"{path}{key}."))
        elif tables[key] is not old:
            yield path + key, {key: tables[key]}


def _get_error_params(change: Mapping[str, Any]) -> dict[str, object] | None:
    """Return the `params` of the error that applying `change` alone raises, or None if it is valid."""
    try:
        convert_value(_merge_overrides(_load_standard_tables(), change, ""), Rulebook)
    except UserError as error:
        return error.params
    return None


def _is_mergeable(old: object, new: object, path: str) -> bool:
    return isinstance(old, dict) and isinstance(new, dict) and path not in _UNMERGED_TABLES


def _merge_overrides(base: Mapping[str, Any], overrides: Mapping[str, Any], path: str) -> dict[str, Any]:
    merged = dict(base)
    for key, value in overrides.items():
        if key not in base:
            raise UserError("field.unknown", field=f"{path}{key}"[:80])
        is_nested = _is_mergeable(base[key], value, path + key)
        merged[key] = _merge_overrides(base[key], value, f"{path}{key}.") if is_nested else value
    return merged
