"""The aftermath's button that saves a fighter as a character of its player."""

from itertools import count

from msgspec.structs import replace

from bot.interactions.component_dispatch import get_selected_values, parse_argument
from bot.interactions.context import CommandContext
from bot.interactions.fight_context import FightContext
from bot.interactions.router import Router
from bot.store.fights.record import ERASED_USER_ID
from bot.views.common.message import (
    MAX_OPTIONS,
    ButtonStyle,
    MenuOption,
    Message,
    build_button,
    build_custom_id,
    build_menu,
    build_rows,
)
from bot.views.common.text import escape_markdown
from bot.views.fight.aftermath import list_saveable_fighters
from rules.core.errors import UserError
from rules.core.limits import MAX_NAME_LENGTH
from rules.core.names import normalize_name
from rules.mechanics import healing, resupply
from rules.model.fighter import Fighter
from rules.model.sheet import Sheet

router = Router()


@router.component("save_fighter")
async def handle_save_button(ctx: CommandContext, fight_id: int) -> None:
    fight_context = await ctx.get_fight_context_by_id(fight_id)
    fighters = _list_own_fighters(fight_context)
    if len(fighters) == 1:
        await _save_fighter(ctx, fight_context, fighters[0].id)
        return
    options = [MenuOption(fighter.name, f"{fighter.id:x}") for fighter in fighters[:MAX_OPTIONS]]
    menu = build_menu(build_custom_id("save_selected", fight_id), ctx.localizer("aftermath.pick"), options)
    await ctx.send_ephemeral(Message(ctx.localizer("aftermath.which"), [menu]))


@router.component("save_selected")
async def handle_fighter_selection(ctx: CommandContext, fight_id: int) -> None:
    fighter_id = parse_argument(int, get_selected_values(ctx)[0])
    await _save_fighter(ctx, await ctx.get_fight_context_by_id(fight_id), fighter_id)


@router.component("save_renamed")
async def handle_rename_button(ctx: CommandContext, fight_id: int, fighter_id: int) -> None:
    await _save_fighter(ctx, await ctx.get_fight_context_by_id(fight_id), fighter_id, may_rename=True)


def _list_own_fighters(fight_context: FightContext) -> list[Fighter]:
    """Return the fighters that the user may save, or raise `UserError` if there are none."""
    if not fight_context.fight_view.is_over:
        raise UserError("aftermath.reopened")
    owned_ids = fight_context.fight_view.viewer.owned_ids
    fighters = [fighter for fighter in list_saveable_fighters(fight_context.render_context) if fighter.id in owned_ids]
    if not fighters:
        raise UserError("aftermath.nothing_to_save")
    return fighters


def _build_sheet(fighter: Fighter, *, is_unhurt: bool) -> Sheet:
    sheet = Sheet(**{name: getattr(fighter, name) for name in Sheet.__struct_fields__})
    # A ready-made fighter still has the Japanese name of its template.
    sheet = replace(healing.merge_into_character(sheet, fighter), name=fighter.group, ja="")
    return resupply.restock_sheet(replace(sheet, wounds=(), disabled=(), scars=0), None) if is_unhurt else sheet


def _find_unused_name(name: str, used_keys: set[str]) -> str:
    """Return `name`, with the lowest numeric suffix that makes it differ from `used_keys` if it needs one."""
    for number in count(2):
        if normalize_name(name) not in used_keys:
            break
        name = f"{name.removesuffix(f' {number - 1}')[: MAX_NAME_LENGTH - len(str(number)) - 1]} {number}"
    return name


async def _save_fighter(
    ctx: CommandContext, fight_context: FightContext, fighter_id: int, *, may_rename: bool = False
) -> None:
    """Save the fighter `fighter_id`. If its name is taken, first ask whether to rename it, unless `may_rename`."""
    fighter = next((fighter for fighter in _list_own_fighters(fight_context) if fighter.id == fighter_id), None)
    if fighter is None:
        raise UserError("aftermath.nothing_to_save")
    localizer, record = ctx.localizer, fight_context.record
    sheet = _build_sheet(fighter, is_unhurt=record.access.match is not None)
    saved_sheets = [saved.sheet for saved in await ctx.store.characters.list_characters(ctx.guild_id, ctx.user_id)]
    name = _find_unused_name(sheet.name, {normalize_name(saved.name) for saved in saved_sheets})
    if name != sheet.name:
        if duplicate := next((saved for saved in saved_sheets if replace(saved, name=sheet.name) == sheet), None):
            raise UserError("aftermath.already_saved", name=duplicate.name)
        if not may_rename:
            custom_id = build_custom_id("save_renamed", record.id, fighter_id)
            button = build_button(localizer("aftermath.save_as", name=name), custom_id, ButtonStyle.SUCCESS)
            question = localizer("aftermath.name_taken", name=escape_markdown(sheet.name))
            await ctx.responder.show_panel(Message(question, build_rows(button)))
            return
    await ctx.store.characters.add_characters(ctx.guild_id, ctx.user_id, [replace(sheet, name=name)])
    if gm_ids := [gm_id for gm_id in record.access.gm_ids if gm_id != ERASED_USER_ID]:
        await ctx.store.parties.add_member(ctx.guild_id, ctx.user_id, name, gm_ids)
    key = "aftermath.saved_unhurt" if record.access.match else "aftermath.saved"
    await ctx.responder.show_panel(Message(localizer(key, name=escape_markdown(name))))
