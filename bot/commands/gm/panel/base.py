"""What every handler of the GM panel shares: authorization, submission, error display and form input."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from enum import StrEnum
from functools import partial

import discord
from msgspec.structs import replace

from bot.interactions.component_dispatch import get_form_values, parse_argument
from bot.interactions.context import CommandContext
from bot.interactions.errors import RecoverableError
from bot.interactions.fight_context import FightContext
from bot.interactions.form_input import attribute_errors_to_input
from bot.interactions.gm_panel import render_session_home
from bot.locales import Localizer
from bot.sessions.publisher import PanelRenderer
from bot.sessions.requests import SessionRequest
from bot.views.common.layout import build_text
from bot.views.common.message import MenuOption, Message, build_rows
from bot.views.common.text import capitalize_first, truncate_text
from bot.views.fight import errors
from rules.core import limits, names
from rules.core.errors import UserError
lazy from bot.views.fight.gm_panel.selection import Selection, resolve_selection

_MAX_ERROR_LENGTH = 600


class Panel:
    """One interaction of a GM with the panel."""

    def __init__(self, ctx: CommandContext, fight_context: FightContext) -> None:
        self._ctx = ctx
        self.fight_context = fight_context
        self.context = fight_context.render_context

    async def show_page(self, page: Message) -> None:
        await self._ctx.responder.show_panel(page)

    async def show_home(self, menu_page: int = 0) -> None:
        await self.show_page(render_session_home(self.fight_context.session, self.context, menu_page=menu_page))

    async def submit_request(
        self,
        request: SessionRequest,
        render_page: PanelRenderer | None = None,
        *,
        turn: int | None = None,
        step: int | None = None,
    ) -> None:
        """Submit `request`, then show its outcome above `render_page`, which defaults to the first page."""
        render_panel = render_page or partial(render_session_home, self.fight_context.session)
        await self._ctx.submit_request(request, turn=turn, step=step, render_panel=render_panel)

    def require_selection(self, encoded_keys: str) -> Selection:
        selection = resolve_selection(self.context, encoded_keys)
        if not selection.entities:
            raise UserError("gone")
        return selection

    async def show_error(self, error: UserError) -> None:
        """Show `error` above the first page, as it is now."""
        context = self.fight_context.get_latest_render_context()
        text = render_error_text(error, context.localizer)
        rows = build_rows(error.button) if isinstance(error, RecoverableError) else []
        home = render_session_home(self.fight_context.session, context)
        await self.show_page(replace(home, layout=[build_text(text), *rows, *home.layout]))


def render_error_text(error: UserError, localizer: Localizer) -> str:
    shown_error = UserError("gm_panel.stale") if error.reason in ("stale.turn", "stale.button") else error
    return truncate_text(errors.render_error(shown_error, localizer).content, _MAX_ERROR_LENGTH)


async def get_panel(ctx: CommandContext, fight_id: int, *, allow_ended: bool = False) -> Panel:
    """Return the panel, or raise `UserError` unless `fight_id` is the channel's open fight and the user its GM.

    With `allow_ended`, the fight may have ended, if no other has started since.
    """
    fight_context = await (ctx.get_latest_fight_context() if allow_ended else ctx.get_fight_context(fight_id))
    if fight_context.record.id != fight_id:
        raise UserError("stale.fight")
    return Panel(ctx, fight_context.require_gm())


@asynccontextmanager
async def open_panel(ctx: CommandContext, fight_id: int, *, allow_ended: bool = False) -> AsyncIterator[Panel]:
    """Yield `get_panel`. A `UserError` in the block refreshes the panel, except that a form's keeps its input."""
    panel = await get_panel(ctx, fight_id, allow_ended=allow_ended)
    try:
        yield panel
    except UserError as error:
        is_gm = panel.fight_context.get_latest_render_context().fight_view.viewer.is_gm
        if ctx.interaction.type is discord.InteractionType.modal_submit or not is_gm:
            raise
        await panel.show_error(error)


def build_enum_options(members: Iterable[StrEnum], selected: StrEnum, localizer: Localizer) -> list[MenuOption]:
    return [
        MenuOption(capitalize_first(localizer.translate_enum(member)), member.value, is_selected=member is selected)
        for member in members
    ]


def read_enum[E: StrEnum](ctx: CommandContext, input_name: str, enum_type: type[E]) -> E | None:
    """Return the member that is selected in the form input `input_name`, or None if it is empty."""
    value = get_form_values(ctx).get(input_name)
    return None if value is None else enum_type(parse_argument(enum_type, value))


def read_integer(ctx: CommandContext, input_name: str, minimum: int, maximum: int = limits.MAX_NUMBER) -> int | None:
    """Return the integer in the form input `input_name`, or None if it is empty. Raise `UserError` if it is invalid."""
    return require_integer(ctx, input_name, minimum, maximum) if input_name in get_form_values(ctx) else None


def require_integer(ctx: CommandContext, input_name: str, minimum: int, maximum: int = limits.MAX_NUMBER) -> int:
    """Return the integer from `minimum` to `maximum` in the form input `input_name`, or raise `UserError`."""
    value = names.parse_integer(get_form_values(ctx).get(input_name, "").strip())
    with attribute_errors_to_input(input_name):
        if value is None or not minimum <= value <= maximum:
            raise UserError("gm_panel.bad_integer", minimum=minimum, maximum=maximum)
    return value
