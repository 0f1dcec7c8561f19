"""Classification of the errors that Discord requests fail with."""

import aiohttp
import discord


class InvalidTokenError(Exception):
    """An interaction token has expired, or Discord has rejected it."""


HTTP_ERRORS = (discord.HTTPException, aiohttp.ClientError, OSError, InvalidTokenError)
"""Every exception that a Discord request can raise. `TimeoutError` is an `OSError`."""

ALREADY_ACKNOWLEDGED_CODE = 40060
UNKNOWN_CHANNEL_CODE = 10003
LOCKED_THREAD_CODE = 160005
_UNKNOWN_MESSAGE_CODE = 10008
_FOLLOWUP_LIMIT_CODE = 40094
UNEDITABLE_MESSAGE_CODES = (_UNKNOWN_MESSAGE_CODE, 30046, 50083)
"""The message was deleted, is too old to edit again, or is in an archived thread."""
REJECTED_MESSAGE_CODES = (50035, 200000, 240000)
"""The message is malformed, or was blocked by AutoMod or as a harmful link."""


def get_error_code(error: BaseException) -> int:
    """Return Discord's JSON error code for `error`, or 0 if it has none."""
    return error.code if isinstance(error, discord.HTTPException) else 0


def describe_error(error: BaseException) -> str:
    """Return `error` as text for the log. An aiohttp error's own text can include a URL with an interaction token."""
    cause = error.__cause__ or error
    return repr(cause) if isinstance(cause, discord.HTTPException) else type(error).__name__


def is_token_rejection(error: discord.HTTPException) -> bool:
    """Return whether `error`, from a request with an interaction token, means that later ones would fail too."""
    if error.code in (LOCKED_THREAD_CODE, _FOLLOWUP_LIMIT_CODE):
        return True
    return error.status in (401, 403, 404) and error.code not in (_UNKNOWN_MESSAGE_CODE, *REJECTED_MESSAGE_CODES)


def is_transient_error(error: BaseException) -> bool:
    """Return whether a retry of the request that raised `error` may succeed."""
    return not isinstance(error, discord.HTTPException) or error.status == 429 or error.status >= 500
