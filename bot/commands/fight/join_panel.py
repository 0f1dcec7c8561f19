"""The Join button and its menu."""

from msgspec.structs import replace

from bot.commands.fight.lifecycle import get_rejoin_source, submit_join
from bot.inputs.character_lookup import get_display_name, list_join_sources
from bot.interactions.context import CommandContext
from bot.interactions.fight_context import FightContext
from bot.interactions.menu_input import get_menu_selection
from bot.interactions.router import Router
from bot.sessions.modes.policies import check_arena_joinable
from bot.store.characters import CharacterSummary
from bot.views.common import menus, sheet
from bot.views.common.layout import wrap_in_card
from bot.views.common.message import MenuOption, Message, build_custom_id
from bot.views.common.text import escape_markdown, format_name_list
from rules.core import names
from rules.core.enums import Presence
from rules.core.errors import UserError
from rules.model.fighter import Fighter
from rules.model.matches import ArenaMatch
from rules.model.sheet import Sheet

router = Router()


@router.component("join")
async def open_menu(ctx: CommandContext, fight_id: int) -> None:
    await _show_menu(ctx, await ctx.get_fight_context(fight_id), 0)


@router.component("play_as")
async def handle_selection(ctx: CommandContext, fight_id: int) -> None:
    fight_context = await ctx.get_fight_context(fight_id)
    values, page = get_menu_selection(ctx)
    if not values:
        await _show_menu(ctx, fight_context, page)
        return
    for option, source in await _list_join_options(ctx, fight_context):
        if option.value == values[0]:
            await submit_join(ctx, fight_context, source)
            return
    raise UserError("character.gone")


async def _show_menu(ctx: CommandContext, fight_context: FightContext, page: int) -> None:
    localizer = ctx.localizer
    fight_context.record.access.check_not_banned(ctx.user_id)
    if isinstance(fight_context.record.access.match, ArenaMatch):
        check_arena_joinable(fight_context.record, ctx.user_id)
    lines = [localizer("panel.join")]
    if joined_names := [escape_markdown(fighter.name) for fighter in _list_joined_fighters(fight_context)]:
        lines.append(localizer("panel.joined", names=format_name_list(joined_names, localizer, 6)))
    lines.append(f"-# {localizer('panel.make')}")
    options = [option for option, _ in await _list_join_options(ctx, fight_context)]
    custom_id = build_custom_id("play_as", fight_context.render_context.fight_id)
    menu = menus.build_paged_menu(custom_id, localizer("panel.play_as"), options, localizer, page)
    await ctx.responder.show_panel(wrap_in_card(Message("\n".join(lines), [menu])))


def _list_joined_fighters(fight_context: FightContext) -> list[Fighter]:
    """Return the user's own fighters that are in the fight or awaiting approval."""
    owned_ids = fight_context.fight_view.viewer.owned_ids
    return [
        *(fighter for fighter in fight_context.list_controlled_fighters() if fighter.id in owned_ids),
        *fight_context.list_own_fighters_by_presence(Presence.WAITING),
    ]


async def _list_join_options(
    ctx: CommandContext, fight_context: FightContext
) -> list[tuple[MenuOption, CharacterSummary | Sheet]]:
    """Return each option and its source: the user's departed fighters, other characters, then ready-made sheets."""
    localizer = ctx.localizer
    sources = [source for _, source in await list_join_sources(ctx)]
    summaries = [source for source in sources if isinstance(source, CharacterSummary)]
    joined, departed = _list_joined_fighters(fight_context), fight_context.list_own_fighters_by_presence(Presence.GONE)
    returnable = [fighter for fighter in departed if not fighter.is_dead]
    options: list[tuple[MenuOption, CharacterSummary | Sheet]] = []

    for fighter in returnable:
        label = localizer("panel.come_back", who=fighter.name)
        option = MenuOption(label, f"f{fighter.id:x}", localizer("panel.as_left"))
        options.append((option, get_rejoin_source(fighter, summaries)))

    claimed_ids = {fighter.claim.character_id for fighter in (*returnable, *joined) if fighter.claim}
    for summary in summaries:
        if summary.id not in claimed_ids:
            description = localizer("panel.current" if summary.is_current else "panel.saved")
            options.append((MenuOption(summary.name, f"c{summary.id:x}", description), summary))

    # A ready-made fighter takes its player's name, unless another of the player's fighters has it.
    player_name, public_language = get_display_name(ctx), fight_context.public_context.localizer.language
    used_names = {names.normalize_name(fighter.group) for fighter in (*joined, *departed)}
    is_name_used = names.normalize_name(player_name) in used_names
    for template in (source for source in sources if isinstance(source, Sheet)):
        value, description = f"r{menus.hash_value(template.name)}", sheet.summarize_sheet(template, localizer)
        option = MenuOption(template.get_name(localizer.language), value, description)
        name = template.get_name(public_language) if is_name_used else player_name
        options.append((option, replace(template, name=name)))
    return options
