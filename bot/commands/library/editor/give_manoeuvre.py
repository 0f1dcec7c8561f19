"""The form that copies a manoeuvre from the library to the user's NPCs."""

from msgspec.structs import replace

from bot.commands.library.editor.target import load_target, show_target
from bot.inputs.manoeuvre_options import merge_manoeuvres
from bot.interactions.component_dispatch import get_form_selections, parse_argument
from bot.interactions.context import CommandContext
from bot.interactions.form_input import attribute_errors_to_input
from bot.interactions.router import Router
from bot.views.common.forms import FormLayout
from bot.views.common.message import MAX_OPTIONS, MenuOption, build_select_input
from bot.views.common.text import escape_markdown
from rules.core.errors import UserError
from rules.model.manoeuvres import CombatManoeuvre
lazy from bot.views.pages.editor import EditorRef, TargetType

router = Router()

_NPC_INPUT = "npcs"


async def _build_layout(ctx: CommandContext, entry_id: int) -> FormLayout:
    localizer = ctx.localizer
    name = (await ctx.store.library.get_own_header(ctx.guild_id, ctx.user_id, entry_id)).name
    headers = await ctx.store.library.list_headers(ctx.guild_id, ctx.user_id, ("npcs",))
    own_headers = sorted((header for header in headers if header.owner_id == ctx.user_id), reverse=True)[:MAX_OPTIONS]
    if not own_headers:
        raise UserError("editor.no_npcs")
    menu = build_select_input(
        _NPC_INPUT,
        localizer("editor.give_npcs"),
        [MenuOption(header.name, f"{header.id:x}") for header in own_headers],
        max_values=MAX_OPTIONS,
        required=True,
        description=localizer("editor.give_hint"),
    )
    return FormLayout(name, [menu])


@router.form("editor_give_form", _build_layout)
async def give_manoeuvre(ctx: CommandContext, entry_id: int) -> None:
    source = await load_target(ctx, EditorRef(TargetType.LIBRARY, entry_id))
    if not isinstance(manoeuvre := source.entry, CombatManoeuvre):
        raise UserError("stale.button")
    with attribute_errors_to_input(_NPC_INPUT):
        targets = [
            await load_target(ctx, EditorRef(TargetType.LIBRARY, parse_argument(int, value)))
            for value in get_form_selections(ctx, _NPC_INPUT)
        ]
        # Every sheet is validated before the first is saved.
        sheets = [replace(npc.sheet, manoeuvres=merge_manoeuvres(npc.sheet.manoeuvres, [manoeuvre])) for npc in targets]
    for npc, sheet in zip(targets, sheets, strict=True):
        await ctx.store.library.save_entry(ctx.guild_id, ctx.user_id, npc.ref.id, npc.entry, sheet)
    names = ctx.localizer.join_list(escape_markdown(sheet.name) for sheet in sheets)
    ctx.notices.append(ctx.localizer("editor.given", names=names, manoeuvre=escape_markdown(manoeuvre.name)))
    await show_target(ctx, source)
