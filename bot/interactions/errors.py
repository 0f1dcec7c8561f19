"""Errors that only the command layer raises."""

from bot.views.common.message import Component
from rules.core.errors import UserError


class RecoverableError(UserError):
    """A slash command's error whose reply has a `button` that removes the cause."""

    def __init__(self, reason: str, /, *, button: Component, **params: object) -> None:
        super().__init__(reason, suggested_action=None, **params)
        self.button = button
