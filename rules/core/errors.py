"""The exception raised for invalid input and for actions that the rules do not allow."""

from rules.core.record import Action


class UserError(Exception):
    """A request that was rejected without changing any state.

    `reason` is the key of the error message, with an optional variant after a dot (`cannot_act.stunned`). `params` are
    the values of the message's placeholders. `suggested_action` is an action that would remove the cause, if any.
    """

    def __init__(self, reason: str, /, *, suggested_action: Action | None = None, **params: object) -> None:
        super().__init__(reason)
        self.reason = reason
        self.suggested_action = suggested_action
        self.params = params

    @property
    def category(self) -> str:
        """The `reason` without its variant."""
        return self.reason.partition(".")[0]
