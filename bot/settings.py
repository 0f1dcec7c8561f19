"""Configuration, read from the environment or `.env`."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from dotenv import dotenv_values
from msgspec import Meta, Struct, convert, field, structs
from platformdirs import user_data_path
from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

DEFAULT_BACKUP_DIRECTORY_NAME = "backups"


class SettingsError(Exception):
    """Names each invalid setting. It never quotes a value, which may contain a password."""


def get_data_directory() -> Path:
    return user_data_path("jubyo", appauthor=False)


def _get_default_database_url() -> str:
    return str(URL.create("sqlite", database=str(get_data_directory() / "jubyo.db")))


class Settings(Struct, kw_only=True):
    """Durations are in seconds, unless named otherwise. `discord_token` is required only to connect to Discord.

    The constructor neither reads the environment nor validates: `load_settings` does both.
    """

    discord_token: str | None = None
    database_url: str = field(default_factory=_get_default_database_url)
    shard_count: Annotated[int, Meta(ge=1)] | None = None
    shard_ids: list[int] | None = None

    board_interval: Annotated[float, Meta(ge=0)] = 2.0
    board_edits_a_second: Annotated[float, Meta(gt=0)] = 25.0
    defer_after: Annotated[float, Meta(ge=0)] = 2.0
    cached_fights: Annotated[int, Meta(ge=1)] = 1500
    idle_seconds: Annotated[float, Meta(ge=0)] = 1800.0
    forecast_seconds: Annotated[float, Meta(gt=0, le=600)] = 4.0
    actions_a_minute: Annotated[int, Meta(ge=1)] = 600
    guild_retention_days: Annotated[int, Meta(ge=0, le=36_500)] = 30
    backup_count: Annotated[int, Meta(ge=0)] = 7
    backup_directory: Path | None = None

    def __repr__(self) -> str:
        """Omit the fields, because the token and the database URL are secret."""
        return "Settings(...)"

    def serves_guild(self, guild_id: int) -> bool:
        """Return whether Discord routes `guild_id` to one of this process's shards."""
        return self.shard_ids is None or (guild_id >> 22) % (self.shard_count or 1) in self.shard_ids


def _parse_database_url(text: str) -> str:
    format_hint = "write it as sqlite:///path/to/jubyo.db or postgresql://user:password@host/database"
    try:
        url = make_url(text := text.strip())
    except ArgumentError, ValueError:
        raise ValueError(format_hint) from None
    if url.get_backend_name() == "sqlite":
        if url.host or url.database in (None, "", ":memory:") or "?" in text:
            raise ValueError("name a file, as in sqlite:///path/to/jubyo.db, and write a ? in its path as %3F")
    elif url.get_backend_name() not in ("postgres", "postgresql"):
        raise ValueError(format_hint)
    elif "@" in f"{url.host}{url.database}":
        raise ValueError("write an @ in the password as %40")
    return text


def _parse_number(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        raise ValueError("write a number") from None
    return int(number) if number.is_integer() else number


_PARSERS: frozendict[str, Callable[[str], object]] = frozendict(
    discord_token=str.strip,
    database_url=_parse_database_url,
    shard_ids=lambda text: [_parse_number(word) for word in text.replace(",", " ").split()],
    backup_directory=Path,
)
"""The parser of each setting that is not a number."""


def load_settings(**overrides: str) -> Settings:
    """Return the settings in `overrides`, or else the environment, or else `.env`, or raise `SettingsError`.

    Names are case-insensitive, and an empty variable counts as unset.
    """
    sources = (dotenv_values(".env", encoding="utf-8-sig"), os.environ)
    texts = {name.lower(): text for source in sources for name, text in source.items() if text} | overrides
    values: dict[str, Any] = {}
    problems = []
    for setting in structs.fields(Settings):
        if (name := setting.name) in texts:
            try:
                values[name] = convert(_PARSERS.get(name, _parse_number)(texts[name]), setting.type)
            except ValueError as error:
                problems.append(f"{name.upper()}: {error}")
    if problems:
        raise SettingsError("; ".join(problems))
    settings = Settings(**values)
    if settings.shard_ids is not None:
        _check_shard_ids(settings.shard_ids, settings.shard_count or 0)
    return settings


def _check_shard_ids(shard_ids: list[int], shard_count: int) -> None:
    if not all(0 <= shard_id < shard_count for shard_id in shard_ids):
        raise SettingsError("SHARD_IDS needs SHARD_COUNT, and each id must be below it")
    if not 0 < len(shard_ids) == len(set(shard_ids)):
        raise SettingsError("SHARD_IDS must list one shard or more, each once")
