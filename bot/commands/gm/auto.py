"""`/gm auto`, and the button that resumes the automatic sides."""

from enum import StrEnum

from bot.inputs import autocomplete
from bot.interactions.context import CommandContext
from bot.interactions.router import Router
from bot.sessions.requests import ResumeAuto, SetAutoLevel
from bot.store.fights.record import FightRecord
from rules.core.enums import ENEMIES, NEUTRAL, PLAYERS
from rules.core.errors import UserError

router = Router()


class AutoLevel(StrEnum):
    """Each `Level`, and `OFF`."""

    EASY = "easy"
    NORMAL = "normal"
    HARD = "hard"
    OFF = "off"


@router.command("gm auto", side=autocomplete.suggest_belligerent_sides)
async def set_auto_level(ctx: CommandContext, side: str | None = None, level: AutoLevel | None = None) -> None:
    """With no option, resume paused sides. The default `side` is every automatic side, or else every NPC side."""
    fight_context = await ctx.get_gm_context()
    record = fight_context.record
    levels = record.access.auto_levels
    if side is None and level is None and record.access.is_auto_paused:
        await ctx.submit_request(ResumeAuto())
        return
    if side is None:
        sides = tuple(levels or [name for name in list_playable_sides(record) if name != PLAYERS] or [ENEMIES])
    else:
        sides = (fight_context.resolve_side(side),)
        check_side_playable(record, sides[0], level)
    if level is None and levels.keys() >= set(sides) and not record.access.is_auto_paused:
        raise UserError("auto.already_on")
    await ctx.submit_request(build_level_request(sides, level or AutoLevel(levels.get(sides[0], AutoLevel.NORMAL))))


def check_side_playable(record: FightRecord, side: str, level: AutoLevel | None) -> None:
    """Raise `UserError` if `side` has no fighter for the computer to play, unless `level` is `OFF`."""
    if side == NEUTRAL:
        raise UserError("neutral.no_turn")
    if level is not AutoLevel.OFF and side not in list_playable_sides(record):
        raise UserError("auto.only_players")


def build_level_request(sides: tuple[str, ...], level: AutoLevel) -> SetAutoLevel:
    return SetAutoLevel(sides, "" if level is AutoLevel.OFF else level.value)


def list_playable_sides(record: FightRecord) -> list[str]:
    """Return the sides that have a fighter whom no user owns, except the neutral one."""
    fighters, owners = record.fight.fighters.values(), record.access.owners
    sides = dict.fromkeys(fighter.side for fighter in fighters if fighter.is_on_field and fighter.id not in owners)
    return [side for side in sides if side != NEUTRAL]


@router.component("resume")
async def resume_auto(ctx: CommandContext, fight_id: int) -> None:
    await ctx.get_fight_context(fight_id)
    await ctx.submit_request(ResumeAuto())
