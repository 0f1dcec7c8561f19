"""Translates configuration, Discord and database failures into one-sentence messages for the operator."""

import sqlite3
import ssl
from collections.abc import Iterator
from contextlib import contextmanager

import aiohttp
import discord
from sqlalchemy.exc import DBAPIError

from bot.settings import Settings, SettingsError, load_settings

_TOKEN_SOURCE = "https://discord.com/developers/applications (your application, Bot, Reset Token)"  # noqa: S105
_INVALID_TOKEN_MESSAGE = f"Discord does not accept this DISCORD_TOKEN; get a new one at {_TOKEN_SOURCE}."
_AUTHENTICATION_FAILED_CODE = 4004


class HostingError(Exception):
    """A failure that the operator can fix. The CLI prints its message without a traceback."""


def summarize_error(error: BaseException) -> str:
    """Return the first line of the message of `error`, or of the driver error that it wraps."""
    cause = error.orig if isinstance(error, DBAPIError) and error.orig else error
    lines = str(cause).strip().splitlines()
    return lines[0].rstrip(".") if lines else type(cause).__name__


def read_settings(**overrides: str) -> Settings:
    """Load the settings from `overrides`, the environment and `.env`. Raise `HostingError` if any is invalid."""
    try:
        return load_settings(**overrides)
    except SettingsError as error:
        raise HostingError(f"A setting is wrong ({error}).") from None
    except UnicodeDecodeError:
        raise HostingError("The file .env is not UTF-8 text; save it as UTF-8.") from None
    except OSError as error:
        raise HostingError(f"The file .env cannot be read ({summarize_error(error)}).") from None


def get_token(settings: Settings) -> str:
    if not (token := settings.discord_token):
        raise HostingError(f"DISCORD_TOKEN is not set; put it in .env or the environment, from {_TOKEN_SOURCE}.")
    if not (token.isascii() and token.isprintable()):
        raise HostingError(_INVALID_TOKEN_MESSAGE)
    return token


@contextmanager
def translate_discord_errors() -> Iterator[None]:
    try:
        yield
    except discord.LoginFailure:
        raise HostingError(_INVALID_TOKEN_MESSAGE) from None
    except discord.ConnectionClosed as error:
        if error.code == _AUTHENTICATION_FAILED_CODE:
            raise HostingError(_INVALID_TOKEN_MESSAGE) from None
        raise HostingError(
            f"Discord closed the connection with code {error.code} (4010 and 4011 call for another SHARD_COUNT)."
        ) from None
    except (discord.HTTPException, aiohttp.ClientError, TimeoutError) as error:
        raise HostingError(f"Discord cannot be reached ({summarize_error(error)}).") from None


@contextmanager
def translate_database_errors(location: str) -> Iterator[None]:
    try:
        yield
    except ssl.SSLCertVerificationError as error:
        raise HostingError(
            f"The certificate of {location} cannot be verified ({error.verify_message.rstrip('.')}), which"
            " channel_binding=require and sslmode=verify-full need; set sslrootcert to your provider's CA file."
        ) from None
    except Exception as error:
        # asyncpg raises its own exception types while connecting. It is optional, so they cannot be imported.
        if isinstance(error, (DBAPIError, sqlite3.Error, OSError)) or type(error).__module__.startswith("asyncpg"):
            raise HostingError(f"The database at {location} cannot be used ({summarize_error(error)}).") from None
        raise
