"""`/party` and the aftermath buttons, with which a GM updates players' characters between fights."""

from collections import Counter
from collections.abc import Callable, Sequence
from zlib import crc32

from bot.inputs import entry_lookup, enum_options
from bot.inputs.autocomplete import get_option_value
from bot.inputs.character_sheet import show_sheet
from bot.inputs.rulebook_lookup import get_guild_rulebook
from bot.inputs.usernames import replace_mentions
from bot.interactions.component_dispatch import get_form_values
from bot.interactions.context import CommandContext, InteractionContext
from bot.interactions.form_input import attribute_errors_to_input
from bot.interactions.router import Router, Suggestions
from bot.locales import build_enum_entries
from bot.store.characters import Character
from bot.views.common.forms import build_form
from bot.views.common.layout import wrap_in_card
from bot.views.common.message import Message, build_custom_id
from bot.views.common.text import escape_markdown
from rules.core import names
from rules.core.enums import Part
from rules.core.errors import UserError
from rules.core.limits import NonNegativeInt, PositiveInt
from rules.core.names import NameEntry
from rules.mechanics import healing, resupply
from rules.model.events import Event
from rules.model.sheet import Sheet
lazy from bot.formats.coercion import parse_value
lazy from bot.formats.import_result import annotate_field
lazy from bot.views.pages import characters

router = Router()


async def _list_member_entries(ctx: InteractionContext) -> list[NameEntry[int]]:
    """Return the id of each party member by name. A name that several members have is suffixed with the id."""
    summaries = await ctx.store.parties.list_summaries(ctx.guild_id, ctx.user_id)
    if not summaries:
        raise UserError("party.empty")
    name_counts = Counter(names.normalize_name(summary.name) for summary in summaries)
    return [
        (
            (
                summary.name
                if name_counts[names.normalize_name(summary.name)] == 1
                else f"{summary.name} #{summary.id}",
            ),
            summary.id,
        )
        for summary in summaries
    ]


async def _find_member(ctx: InteractionContext, name: str) -> Character:
    return await ctx.store.parties.get_member(
        ctx.guild_id, ctx.user_id, names.find_match(name, await _list_member_entries(ctx), "character")
    )


async def _select_members(ctx: CommandContext, name: str | None) -> list[Character]:
    members = (
        await ctx.store.parties.list_members(ctx.guild_id, ctx.user_id)
        if name is None
        else [await _find_member(ctx, name)]
    )
    if not members:
        raise UserError("party.empty")
    return members


async def _list_fight_members(ctx: CommandContext, fight_id: int) -> list[Character]:
    """Return the members of the user's party who were in `fight_id`, of which the user must be a GM."""
    fight_context = (await ctx.get_fight_context_by_id(fight_id)).require_gm()
    participant_ids = {
        fighter.claim.character_id for fighter in fight_context.record.fight.fighters.values() if fighter.claim
    }
    members = [
        member
        for member in await ctx.store.parties.list_members(ctx.guild_id, ctx.user_id)
        if member.id in participant_ids
    ]
    if not members:
        raise UserError("party.dispersed")
    return members


def _filter_unclaimed(members: Sequence[Character]) -> list[Character]:
    """Return the `members` who are not in a fight, or raise `UserError` if all are."""
    unclaimed = [member for member in members if member.fight_id is None]
    if not unclaimed:
        members[0].check_unclaimed()
    return unclaimed


async def _suggest_members(ctx: InteractionContext, query: str) -> Suggestions:
    return entry_lookup.suggest_names(query, await _list_member_entries(ctx))


async def _suggest_parts(ctx: InteractionContext, query: str) -> Suggestions:
    sheet = (await _find_member(ctx, get_option_value(ctx, "character") or "")).sheet
    return entry_lookup.suggest_names(
        query, build_enum_entries((injury.part for injury in sheet.disabled), ctx.localizer.language)
    )


@router.command("party show", character=_suggest_members)
async def show_party(ctx: CommandContext, character: str | None = None) -> None:
    members = await _select_members(ctx, character)
    if character is not None:
        await show_sheet(ctx, members[0])
        return
    rules, names_by_id = (
        await get_guild_rulebook(ctx),
        {character_id: name for (name,), character_id in await _list_member_entries(ctx)},
    )
    lines = (
        characters.format_character_line(rules, member, ctx.localizer, display_name=names_by_id.get(member.id))
        for member in members
    )
    message = Message("\n".join((ctx.localizer("party.list", count=len(members)), *lines)))
    await ctx.send_ephemeral(wrap_in_card(await replace_mentions(ctx.interaction.client, message)))


async def _save_and_announce(
    ctx: CommandContext,
    members: Sequence[Character],
    changes: Sequence[tuple[Character, Sheet]],
    heading: str,
    format_line: Callable[[Character], str],
    rolls: Sequence[Event] = (),
) -> None:
    """Save `changes` and post them, with one line from `format_line` for each changed character."""
    await ctx.store.characters.save_sheets(changes)
    lines = [format_line(saved._replace(sheet=sheet)) for saved, sheet in changes if sheet != saved.sheet]
    unchanged = [saved for saved, sheet in changes if sheet == saved.sheet]
    claimed = [member for member in members if member.fight_id is not None]
    localizer = await ctx.get_public_localizer()
    message = characters.render_party_update(heading, rolls, lines, localizer, unchanged=unchanged, in_fight=claimed)
    await ctx.send_public(wrap_in_card(await replace_mentions(ctx.interaction.client, message)))


async def _pass_days(ctx: CommandContext, members: Sequence[Character], days: int) -> None:
    rules, localizer = await get_guild_rulebook(ctx), await ctx.get_public_localizer()
    results = [
        (member, *healing.pass_days(rules, member.sheet, days, ctx.sessions.dice))
        for member in _filter_unclaimed(members)
    ]
    changes = [(member, sheet) for member, sheet, _ in results]
    rolls = [*member_rolls for _, _, member_rolls in results]
    heading = localizer.pluralize("party.days", days)
    await _save_and_announce(
        ctx, members, changes, heading, lambda saved: characters.format_character_line(rules, saved, localizer), rolls
    )


@router.command("party days", character=_suggest_members)
async def pass_party_days(ctx: CommandContext, days: PositiveInt, character: str | None = None) -> None:
    await _pass_days(ctx, await _select_members(ctx, character), days)


def _compute_checksum(members: Sequence[Character]) -> int:
    """Return a checksum of the revisions of `members`. Passing days changes it, so a button with it works once."""
    return crc32(repr([(member.id, member.revision) for member in members]).encode())


@router.component("days")
async def prompt_days(ctx: CommandContext, fight_id: int) -> None:
    members = await _list_fight_members(ctx, fight_id)
    await ctx.send_ephemeral(
        characters.render_days_prompt(_filter_unclaimed(members), fight_id, _compute_checksum(members), ctx.localizer)
    )


@router.component("days_other")
async def show_days_form(ctx: CommandContext, fight_id: int, checksum: int) -> None:
    await ctx.responder.show_form(build_form(build_custom_id("days_typed", fight_id, checksum), ctx.localizer))


@router.component("days_typed")
async def handle_days_form(ctx: CommandContext, fight_id: int, checksum: int) -> None:
    await _pass_days_once(ctx, fight_id, checksum, get_form_values(ctx).get("days", "0"))


@router.component("days_pass")
async def handle_days_button(ctx: CommandContext, fight_id: int, checksum: int, day_count: int) -> None:
    await _pass_days_once(ctx, fight_id, checksum, day_count)


async def _pass_days_once(ctx: CommandContext, fight_id: int, checksum: int, requested_days: str | int) -> None:
    members = await _list_fight_members(ctx, fight_id)
    with attribute_errors_to_input("days"), annotate_field(ctx.localizer("party.days_box")):
        day_count = parse_value(requested_days, PositiveInt)
    if checksum != _compute_checksum(members):
        raise UserError("party.stale")
    try:
        await _pass_days(ctx, members, day_count)
    except UserError as error:
        # A concurrent click has already passed the days, so the error must not suggest a retry.
        raise UserError("party.stale") if error.reason == "character.changed" else error from None


async def _treat_members(ctx: CommandContext, members: Sequence[Character], part: Part | None = None) -> None:
    rules, localizer = await get_guild_rulebook(ctx), await ctx.get_public_localizer()
    treatable_members = [
        member for member in _filter_unclaimed(members) if part or healing.needs_treatment(member.sheet)
    ]
    if not treatable_members:
        raise UserError("party.nobody_to_treat")
    changes = [(member, healing.treat_wounds(rules, member.sheet, part)) for member in treatable_members]
    await _save_and_announce(
        ctx,
        members,
        changes,
        localizer("party.treated"),
        lambda saved: characters.format_character_line(rules, saved, localizer),
    )


@router.command("party treat", character=_suggest_members, part=_suggest_parts)
async def treat_party(ctx: CommandContext, character: str | None = None, part: str | None = None) -> None:
    if part is not None and character is None:
        raise UserError("party.whose_part")
    await _treat_members(
        ctx,
        await _select_members(ctx, character),
        enum_options.parse_enum(part, Part, "part", ctx.localizer) if part else None,
    )


@router.component("treat")
async def handle_treat_button(ctx: CommandContext, fight_id: int) -> None:
    await _treat_members(ctx, await _list_fight_members(ctx, fight_id))


@router.command("party restock", character=_suggest_members)
async def restock_party(
    ctx: CommandContext, character: str | None = None, rounds: NonNegativeInt | None = None
) -> None:
    members, localizer = await _select_members(ctx, character), await ctx.get_public_localizer()
    changes = [(member, resupply.restock_sheet(member.sheet, rounds)) for member in _filter_unclaimed(members)]
    await _save_and_announce(
        ctx, members, changes, localizer("party.restocked"), lambda saved: characters.format_supplies(saved, localizer)
    )


@router.command("party drop", character=_suggest_members)
async def drop_member(ctx: CommandContext, character: str) -> None:
    member = await _find_member(ctx, character)
    await ctx.store.parties.remove_member(ctx.user_id, member.id)
    await ctx.send_ephemeral(ctx.localizer("party.dropped", name=escape_markdown(member.sheet.name)))
