"""/fight start, join, leave and board."""

import discord
from msgspec.structs import replace

from bot.inputs import autocomplete, match_entry, sheet_options
from bot.inputs.character_lookup import find_character, get_display_name, list_join_sources, suggest_join_sources
from bot.interactions.context import CommandContext
from bot.interactions.fight_context import FightContext
from bot.interactions.router import Router
from bot.sessions.post.pace import TIMERS_BY_PACE, Pace
from bot.sessions.requests import StartFight, StartTimedFight
from bot.store.characters import CharacterSummary
from rules.core import names
from rules.core.enums import Presence
from rules.core.errors import UserError
from rules.core.limits import AbilityScore
from rules.model.actions import Join, Leave
from rules.model.fighter import Claim, Fighter
from rules.model.matches import ArenaMatch
from rules.model.sheet import Sheet

router = Router()

_MAX_TITLE_LENGTH = 80


@router.command("fight start")
async def start_fight(ctx: CommandContext, title: str | None = None, pace: Pace | None = None) -> None:
    role_id, member = (await ctx.store.guild_settings.load_settings(ctx.guild_id)).gm_role, ctx.interaction.user
    has_role = role_id == ctx.guild_id or (isinstance(member, discord.Member) and member.get_role(role_id or 0))
    if role_id and not (has_role or ctx.can_manage_guild):
        raise UserError("gm_role")
    title, language = names.sanitize_text(title, _MAX_TITLE_LENGTH) if title else "", ctx.localizer.language
    await match_entry.start_fight(
        ctx, StartTimedFight(title, language, TIMERS_BY_PACE[pace]) if pace else StartFight(title, language)
    )


@router.component("run_game")
async def handle_start_button(ctx: CommandContext) -> None:
    await start_fight(ctx)


@router.command(
    "fight join",
    character=suggest_join_sources,
    side=autocomplete.suggest_belligerent_sides,
    weapon=sheet_options.suggest_gear,
    armour=sheet_options.suggest_armour,
)
async def join_fight(
    ctx: CommandContext,
    character: str | None = None,
    name: str | None = None,
    side: str | None = None,
    brawl: AbilityScore | None = None,
    shoot: AbilityScore | None = None,
    acrobatics: AbilityScore | None = None,
    weapon: str | None = None,
    armour: str | None = None,
) -> None:
    fight_context = await ctx.get_fight_context()
    has_sheet_options = any(value is not None for value in (name, brawl, shoot, acrobatics, weapon, armour))
    source: CharacterSummary | Sheet | None = None
    if character is not None:
        source = names.find_match(character, await list_join_sources(ctx), "character")
    elif not has_sheet_options:
        source = await _find_default_source(ctx, fight_context)
    if isinstance(source, CharacterSummary):
        if has_sheet_options:
            raise UserError("character.as_saved")
        await submit_join(ctx, fight_context, source, side)
        return
    sheet = source or Sheet()
    if name:
        sheet = replace(sheet, name=names.sanitize_text(name))
    elif sheet.ja or not sheet.name:
        # A ready-made sheet, recognized by its Japanese name, takes the player's name.
        sheet = replace(sheet, name=get_display_name(ctx))
    sheet = await sheet_options.apply_sheet_options(
        ctx,
        fight_context.fight_view.rules,
        sheet,
        weapon=weapon,
        armour=armour,
        brawl=brawl,
        shoot=shoot,
        acrobatics=acrobatics,
    )
    await submit_join(ctx, fight_context, sheet, side)


async def _find_default_source(ctx: CommandContext, fight_context: FightContext) -> CharacterSummary | Sheet | None:
    """Return the source of the user's last surviving departed fighter, or else the user's current character."""
    summaries = await ctx.store.characters.list_summaries(ctx.guild_id, ctx.user_id)
    for fighter in reversed(fight_context.list_own_fighters_by_presence(Presence.GONE)):
        if not fighter.is_dead:
            return get_rejoin_source(fighter, summaries)
    return find_character(summaries)


def get_rejoin_source(fighter: Fighter, summaries: list[CharacterSummary]) -> CharacterSummary | Sheet:
    """Return the character or sheet that `submit_join` resolves to the departed `fighter`."""
    return next(
        (summary for summary in summaries if fighter.claim and summary.id == fighter.claim.character_id),
        Sheet(name=fighter.group),
    )


async def submit_join(
    ctx: CommandContext, fight_context: FightContext, source: CharacterSummary | Sheet, side: str | None = None
) -> None:
    """Submit a `Join` for `source`, which restores a departed fighter with the same character or name, if any."""
    if match := fight_context.record.access.match:
        level = match.level if isinstance(match, ArenaMatch) else None
        await ctx.submit_request(await match_entry.build_entry(ctx, source, level))
        return
    name = names.normalize_name(source.name)
    matching_fighters = [
        fighter
        for fighter in reversed(fight_context.list_own_fighters_by_presence(Presence.GONE))
        if names.normalize_name(fighter.group) == name
    ]
    if isinstance(source, Sheet) and matching_fighters and matching_fighters[0].claim:
        source = get_rejoin_source(
            matching_fighters[0], await ctx.store.characters.list_summaries(ctx.guild_id, ctx.user_id)
        )
    claim, sheet = None, source
    if isinstance(sheet, CharacterSummary):
        character = await ctx.store.characters.get_character(ctx.guild_id, ctx.user_id, sheet.id)
        if character.fight_id not in (None, fight_context.render_context.fight_id):
            raise UserError("character.taken", who=character.sheet.label)
        claim, sheet = Claim(character.id, character.revision), character.sheet
        # The character belongs to this user, even if another user has controlled its fighter.
        claiming_fighters = [
            fighter
            for fighter in fight_context.record.fight.fighters.values()
            if fighter.claim and fighter.claim.character_id == character.id
        ]
        if character.fight_id and not any(
            fighter.id in fight_context.fight_view.viewer.owned_ids for fighter in claiming_fighters
        ):
            fight_context.record.access.check_not_banned(ctx.user_id)
            raise UserError("character.handed_on", who=character.sheet.label)
        departed = [fighter for fighter in reversed(claiming_fighters) if fighter.presence is Presence.GONE]
        matching_fighters = departed or [fighter for fighter in matching_fighters if fighter.claim is None]
    returning_id = matching_fighters[0].id if matching_fighters else None
    await ctx.submit_request(
        Join(
            sheet,
            fight_context.resolve_or_name_side(side),
            claim,
            returning_id,
            approved=fight_context.fight_view.viewer.is_gm,
        )
    )


@router.command("fight leave", as_=autocomplete.suggest_actors)
async def leave_fight(ctx: CommandContext, as_: str | None = None) -> None:
    fight_context = await ctx.get_fight_context()
    owned_ids = fight_context.fight_view.viewer.owned_ids
    if as_ is None:
        if waiting := fight_context.list_own_fighters_by_presence(Presence.WAITING):
            await ctx.submit_request(Leave(waiting[0].id))
            return
        if not any(fighter.id in owned_ids for fighter in fight_context.list_controlled_fighters()):
            raise UserError("not_in_fight")
    await ctx.submit_request(Leave(fight_context.resolve_actor(as_, lambda fighter: fighter.id in owned_ids).id))


@router.command("fight board")
async def repost_board(ctx: CommandContext) -> None:
    fight_context = await ctx.get_fight_context()
    await ctx.sessions.repost_board(fight_context.session, fight_context.record, ctx.responder)
    if ctx.responder.is_response_pending:
        await ctx.send_ephemeral(ctx.localizer("receipt.board"))
