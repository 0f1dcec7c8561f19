"""Logging that redacts tokens and passwords."""

import logging
import re
from urllib.parse import quote

import discord
from sqlalchemy import make_url

from bot.settings import Settings

_REDACTED = "***"
# An interaction's token is part of its response URL, so it appears in network errors.
_INTERACTION_TOKEN = re.compile(r"(/(?:interactions|webhooks)/\d+/)[^/\s?'\"]+")


class RedactingFormatter(logging.Formatter):
    """Redacts secrets from the formatted record, which includes any traceback."""

    def __init__(self, settings: Settings) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        url = make_url(settings.database_url)
        query = url.normalized_query
        passwords = (url.password, *query.get("password", ()), *query.get("sslpassword", ()))
        secrets = filter(None, (settings.discord_token, *passwords))
        spellings = {*(secret, quote(secret, safe=""), quote(secret, safe=" +")) for secret in secrets}
        self._secrets = sorted(spellings, key=len, reverse=True)

    def format(self, record: logging.LogRecord) -> str:
        line = super().format(record)
        for secret in self._secrets:
            line = line.replace(secret, _REDACTED)
        return _INTERACTION_TOKEN.sub(rf"\1{_REDACTED}", line)


def configure_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(RedactingFormatter(settings))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(capture=True)
    for name in ("bot", "discord.gateway"):
        logging.getLogger(name).setLevel(logging.INFO)
    discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
