"""Describes the names that users and stored data depend on, one fact a line.

`python -m tests.contracts.snapshots` adds new facts to the snapshot files. It never removes one.
"""

from enum import Enum
from pathlib import Path
from typing import get_args

import msgspec
from discord import app_commands
from msgspec import inspect as type_inspect

from bot.commands import registry
from bot.interactions import slash
from bot.settings import Settings
from bot.store.fights.patches import StatePatch
from bot.store.fights.record import AccessControl, DeliveryState, UndoPosition
from bot.store.guild_settings import GuildSettings
from rules.model.catalogue import Catalogue
from rules.model.events import Event
from rules.model.fight import FightState
from rules.model.fighter import Fighter
from rules.model.rulebook import Rulebook
from rules.model.vehicle import Vehicle

DIRECTORY = Path(__file__).parent
STORED_TYPES = {
    "state": FightState,
    "fighter": Fighter,
    "event": Event,
    "rulebook": Rulebook,
    "catalogue": Catalogue,
    "access": AccessControl,
    "history": UndoPosition,
    "delivery": DeliveryState,
    "guild_settings": GuildSettings,
    "patch": StatePatch,
}
# These are stored by field name, and a field added to their base class shifts their field indexes.
UNINDEXED_TYPES = (Fighter, Vehicle)


def describe_commands():
    for top_level in slash.build_commands(registry.build_router(), registry.GROUP_PERMISSIONS):
        permissions = top_level.default_permissions and top_level.default_permissions.value
        yield f"/{top_level.name} permissions={permissions} dm={top_level.allowed_contexts.dm_channel}"
        for command in top_level.walk_commands() if isinstance(top_level, app_commands.Group) else [top_level]:
            yield f"/{command.qualified_name}"
            for option in command.parameters:
                prefix = f"/{command.qualified_name} {option.display_name}"
                yield (
                    f"{prefix}: {option.type.name} required={option.required} autocomplete={option.autocomplete}"
                    f" range={option.min_value}..{option.max_value}"
                )
                yield from (f"{prefix} = {choice.value}" for choice in option.choices)


def describe_routes():
    for name, _, argument_types in registry.build_router().components.values():
        types = [next(iter(get_args(annotation)), annotation) for annotation in argument_types]
        yield ":".join([name, *("enum" if issubclass(type_, Enum) else type_.__name__ for type_ in types)])


def describe_settings():
    return [name.upper() for name in Settings.__struct_fields__]


def describe_stored_types():
    """Yield the schema of each stored type by encoded name, so that renaming a class or attribute has no effect."""
    paths = {}
    for name, stored_type in STORED_TYPES.items():
        yield from _describe_type(name, type_inspect.type_info(stored_type), paths)


def _describe_type(path, info, paths):
    match info:
        case type_inspect.StructType():
            path += f"<{info.tag_field}={info.tag}>" if info.tag else ""
            if paths.setdefault(info.cls, path) != path:
                yield f"{path}: see {paths[info.cls]}"
                return
            yield f"{path}: {'array' if info.array_like else 'object'}"
            for index, field in enumerate(info.fields):
                default = field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()
                encoded_default = "required" if field.required else msgspec.json.encode(default).decode()
                index_suffix = "" if info.cls in UNINDEXED_TYPES else f" #{index}"
                yield f"{path}.{field.encode_name}{index_suffix} = {encoded_default}"
                yield from _describe_type(f"{path}.{field.encode_name}", field.type, paths)
        case type_inspect.UnionType():
            for member in info.types:
                yield from _describe_type(path, member, paths)
        case type_inspect.EnumType():
            yield from (f"{path}: member #{index} {member.value}" for index, member in enumerate(info.cls))
        case type_inspect.LiteralType():
            yield from (f"{path}: literal {value}" for value in info.values)
        case type_inspect.DictType():
            yield from _describe_type(f"{path}{{key}}", info.key_type, paths)
            yield from _describe_type(f"{path}{{}}", info.value_type, paths)
        case type_inspect.TupleType():
            for index, item in enumerate(info.item_types):
                yield from _describe_type(f"{path}[{index}]", item, paths)
        case type_inspect.VarTupleType():
            yield from _describe_type(f"{path}[]", info.item_type, paths)
            yield f"{path}: length {info.min_length}..{info.max_length}"
        case type_inspect.IntType() | type_inspect.FloatType():
            yield f"{path}: {type(info).__name__} {info.ge}..{info.le}"
        case _:
            yield f"{path}: {type(info).__name__} {getattr(info, 'max_length', '')}".strip()


SNAPSHOTS = {
    "commands.txt": describe_commands,
    "routes.txt": describe_routes,
    "settings.txt": describe_settings,
    "stored_types.txt": describe_stored_types,
}


def read_snapshot(file_name):
    return set((DIRECTORY / file_name).read_text(encoding="utf-8").splitlines())


if __name__ == "__main__":
    for file_name, describe in SNAPSHOTS.items():
        lines = sorted(read_snapshot(file_name) | set(describe()))
        (DIRECTORY / file_name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8", newline="\n")
