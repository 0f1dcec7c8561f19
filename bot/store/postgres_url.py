"""Converts a libpq connection URL to asyncpg's arguments.

asyncpg sends each query option that it does not implement to the server as a setting, which the server rejects.
"""

import os
from typing import Any

from sqlalchemy import URL

CONNECT_TIMEOUT_SECONDS = 10
_IGNORED_OPTIONS = (
    "client_encoding",
    "fallback_application_name",
    "keepalives",
    "keepalives_count",
    "keepalives_idle",
    "keepalives_interval",
    "load_balance_hosts",
    "sslcompression",
    "sslsni",
)
"""Options that asyncpg lacks, and on which security does not depend."""
_UNSUPPORTED_OPTIONS = ("hostaddr", "require_auth", "requirepeer", "requiressl", "sslcertmode", "sslcrldir")
"""Options that asyncpg lacks, and without which the connection would be less secure or go to another host."""
_TLS_CONTEXT_OPTIONS = ("sslcert", "sslkey", "sslcrl", "ssl_min_protocol_version", "ssl_max_protocol_version")
"""Options that asyncpg disregards when it uses the system's certificate authorities."""


class UrlOptionError(ValueError):
    """A query option of a PostgreSQL URL is invalid, or cannot be honoured."""


def build_connect_arguments(url: URL) -> dict[str, Any]:
    """Return the arguments of `asyncpg.connect` for `url`. Raise `UrlOptionError` rather than weaken security."""
    options = {name: values[-1] for name, values in url.normalized_query.items() if name not in _IGNORED_OPTIONS}
    for name in _UNSUPPORTED_OPTIONS:
        if name in options:
            raise UrlOptionError(f"the driver does not support {name}")
    if options.pop("gssencmode", "disable") not in ("disable", "prefer"):
        raise UrlOptionError("gssencmode must be disable or prefer, since the driver has no GSSAPI encryption")
    arguments: dict[str, Any] = {"timeout": _parse_timeout(options.pop("connect_timeout", None))}
    _convert_tls_options(options)
    if options.get("sslrootcert") == "system":
        if conflicts := [name for name in _TLS_CONTEXT_OPTIONS if name in options]:
            raise UrlOptionError(f"{conflicts[0]} requires sslrootcert to name a certificate file")
        # asyncpg's verify-full with the system's certificate authorities. It overrides the DSN's TLS options.
        arguments["ssl"] = True
    return arguments | {"dsn": url.set(query=options).render_as_string(hide_password=False)}


def _parse_timeout(value: str | None) -> int | None:
    """Return `connect_timeout` in seconds. As in libpq, zero or less means no timeout."""
    try:
        seconds = CONNECT_TIMEOUT_SECONDS if value is None else int(value)
    except ValueError:
        raise UrlOptionError("connect_timeout must be an integer") from None
    return seconds if seconds > 0 else None


def _convert_tls_options(options: dict[str, str]) -> None:
    """Replace `ssl=true` and `channel_binding` in `options`.

    asyncpg has no channel binding. Verifying the certificate and the host name also excludes a man in the middle.
    """
    if options.get("ssl") == "true":
        del options["ssl"]
        options.setdefault("sslmode", "require")
    channel_binding = options.pop("channel_binding", "prefer")
    if channel_binding not in ("disable", "prefer", "require"):
        raise UrlOptionError("channel_binding must be disable, prefer or require")
    if channel_binding == "require":
        if options.get("sslmode") not in ("verify-ca", "verify-full"):
            options.setdefault("sslrootcert", os.environ.get("PGSSLROOTCERT") or "system")
        options["sslmode"] = "verify-full"
