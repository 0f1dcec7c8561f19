"""A client that times each command, autocomplete and component, and raises if one fails unexpectedly."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import Mock, patch

from discord import InteractionResponseType, app_commands

from benchmarks.bot_runner import RunningBot
from bot.commands import registry
from bot.interactions import slash
from bot.views.common.message import build_custom_id
from bot.views.fight import errors
from fake_discord import interactions, payloads
from fake_discord.api import Exchange
from fake_discord.interactions import Value
from fake_discord.payloads import Attachment, Json, Message, UserContext

COMMANDS: dict[str, app_commands.Command[Any, ..., Any]] = {
    command.qualified_name: command
    for root in slash.build_commands(registry.build_router(), registry.GROUP_PERMISSIONS)
    for command in (root.walk_commands() if isinstance(root, app_commands.Group) else [root])
    if isinstance(command, app_commands.Command)
}


class TimingClient:
    """Runs interactions and records their durations by case.

    A case is named `/command`, `/command option?` or `[route]`, followed by any `note` in parentheses. Its duration
    ends at the first response, or at the last if the first is a deferral. A case that transfers an image or a file is
    exempt from the latency goal.
    """

    def __init__(self, running_bot: RunningBot, render_error_spy: Mock) -> None:
        self.fake_discord, self.sessions = running_bot
        self._render_error_spy = render_error_spy
        self.durations: defaultdict[str, list[float]] = defaultdict(list)
        self.exempt_cases: set[str] = set()

    async def run_command(self, user: UserContext, path: str, note: str = "", /, **options: Value) -> Exchange:
        """Run a command. On the first run of a case, also time the autocomplete of each option."""
        options = {name.rstrip("_"): value for name, value in options.items()}
        case = _format_case(f"/{path}", note)
        if case not in self.durations:
            for option in COMMANDS[path].parameters:
                if option.autocomplete:
                    await self._time_autocomplete(user, path, option.display_name, options)
        if any(isinstance(value, Attachment) for value in options.values()):
            self.exempt_cases.add(case)
        return await self._time_interaction(case, interactions.build_command(user, path, **options))

    async def _time_autocomplete(self, user: UserContext, path: str, option: str, options: dict[str, Value]) -> None:
        """Time three queries: an empty one, a prefix of the last choice, and that choice misspelt."""

        async def request_choices(note: str, query: str) -> list[Json]:
            case = _format_case(f"/{path} {option}?", note)
            exchange = await self._time_interaction(
                case, interactions.build_autocomplete(user, path, option, query, **options)
            )
            assert exchange.reply
            choices: list[Json] = exchange.reply["data"]["choices"]
            if not (choices or query):
                self.durations[case].pop()
            return choices

        if choices := await request_choices("", ""):
            last_value = str(choices[-1]["value"])
            await request_choices("begun", last_value[:2])
            await request_choices("misspelt", f"{last_value[:1]}qq{last_value[2:]}")

    async def run_rejected_command(self, user: UserContext, path: str, note: str, /, **options: Value) -> None:
        """Time a command that is expected to fail with a `UserError`."""
        interaction = interactions.build_command(
            user, path, **{name.rstrip("_"): value for name, value in options.items()}
        )
        await self._time_interaction(_format_case(f"/{path}", note), interaction, expected_error_count=1)

    async def click_button(self, user: UserContext, route: str, *route_arguments: str, note: str = "") -> Exchange:
        message, component = self._find_component(user, route, route_arguments)
        case = _format_case(f"[{route}]", note or " ".join(route_arguments))
        return await self._time_interaction(
            case, interactions.build_button_click(user, message, component["custom_id"])
        )

    async def click_turn_button(self, user: UserContext, route: str, note: str = "") -> Exchange:
        """Click a button for the current turn that only the boards of earlier releases have."""
        record = (await self.sessions.get_session(user.guild_id, user.channel_id)).record
        assert record
        board, _ = self._find_component(user, "menu", ())
        click = interactions.build_button_click(user, board, build_custom_id(route, record.id, record.fight.state.turn))
        return await self._time_interaction(_format_case(f"[{route}]", note), click)

    async def select_option(
        self, user: UserContext, route: str, *route_arguments: str, label: str = "", index: int = 0, note: str = ""
    ) -> Exchange:
        """Select the option at `index` among the menu options whose label contains `label`."""
        message, component = self._find_component(user, route, route_arguments)
        value = [option["value"] for option in component["options"] if label in option["label"]][index]
        case = _format_case(f"[{route}]", note or " ".join(route_arguments))
        return await self._time_interaction(
            case, interactions.build_menu_selection(user, message, component["custom_id"], value)
        )

    def has_option(self, user: UserContext, route: str, *route_arguments: str, label: str) -> bool:
        _, component = self._find_component(user, route, route_arguments)
        return any(label in option["label"] for option in component["options"])

    async def select_user(self, user: UserContext, route: str, selected_user: interactions.User) -> Exchange:
        message, component = self._find_component(user, route, ())
        return await self._time_interaction(
            f"[{route}]", interactions.build_menu_selection(user, message, component["custom_id"], selected_user)
        )

    async def submit_modal(self, user: UserContext, modal_exchange: Exchange, **values: str | list[Value]) -> Exchange:
        """Submit the modal that was the response in `modal_exchange`."""
        assert modal_exchange.reply
        modal = modal_exchange.reply["data"]
        case = _format_case(f"[{modal['custom_id'].partition(':')[0]}]", "form")
        return await self._time_interaction(
            case, interactions.build_modal_submission(user, modal, values, modal_exchange.source)
        )

    def _find_component(self, user: UserContext, route: str, route_arguments: tuple[str, ...]) -> tuple[Message, Json]:
        """Return the channel's newest enabled component whose custom_id has `route` and `route_arguments`."""
        for message in reversed(self.fake_discord.api.list_messages(user.channel_id)):
            for component in payloads.iter_components(message.body):
                name, *arguments = component["custom_id"].split(":")
                if name == route and set(route_arguments) <= set(arguments) and not component.get("disabled"):
                    return message, component
        raise LookupError(f"No message has a component for {route} {route_arguments}")

    async def _time_interaction(self, case: str, interaction: Json, expected_error_count: int = 0) -> Exchange:
        self._render_error_spy.reset_mock()
        exchange = await self.fake_discord.run_interaction(interaction)
        seconds = time.perf_counter() - exchange.sent_at
        if self._render_error_spy.call_count != expected_error_count:
            actual_errors = self._render_error_spy.call_args_list
            raise RuntimeError(f"{case}: expected {expected_error_count} errors, got {actual_errors}")
        if messages_with_files := [message for message in exchange.messages if message.body.get("files")]:
            # Only some public results have an image, so those without one remain a separate, non-exempt case.
            case = case if messages_with_files[0].is_ephemeral else _format_case(case, "picture")
            self.exempt_cases.add(case)
        assert exchange.reply
        assert exchange.latency is not None
        is_deferred = exchange.reply["type"] == InteractionResponseType.deferred_channel_message.value
        self.durations[case].append(seconds if is_deferred else exchange.latency)
        return exchange


def _format_case(case: str, note: str) -> str:
    return f"{case} ({note})" if note else case


@contextmanager
def create_timing_client(running_bot: RunningBot) -> Iterator[TimingClient]:
    """Yield a client that detects errors by spying on `render_error`, since they look like any ephemeral reply."""
    render_error_spy = Mock(wraps=errors.render_error)
    with patch.object(errors, "render_error", render_error_spy), patch.object(slash, "render_error", render_error_spy):
        yield TimingClient(running_bot, render_error_spy)
