"""/attack, and the Details button of a result."""

from enum import StrEnum, auto
from typing import Annotated, Any

from msgspec import Meta
from msgspec.structs import replace

from bot.commands.fight.manoeuvres.options import build_area_action, find_area_manoeuvre
from bot.inputs import autocomplete, enum_options
from bot.interactions.context import CommandContext
from bot.interactions.fight_context import FightContext
from bot.interactions.router import Router
from bot.store.fights.explanations import load_prompt_explanations
from bot.views.events.details import render_details
from rules.core import limits
from rules.core.enums import Cover, Defence, FireMode
from rules.core.errors import UserError
from rules.core.limits import NonNegativeInt, SignedInt
from rules.engine.move_options import suggest_approach
from rules.model.actions import Attack, UseManoeuvre
from rules.model.events import AttackRolled
from rules.visibility.redaction import redact_events

router = Router()

Bullets = Annotated[int, Meta(ge=1, le=limits.MAX_BULLETS)]
SUGGESTERS: dict[str, Any] = {
    "target": autocomplete.suggest_targets,
    "target2": autocomplete.suggest_targets,
    "target3": autocomplete.suggest_targets,
    "weapon": autocomplete.suggest_weapons,
    "aim": autocomplete.suggest_aims,
    "as_": autocomplete.suggest_actors,
}


class CoverOption(StrEnum):
    """The values of the `cover` option: an override of the target's cover, or shooting through it."""

    NONE = auto()
    PARTIAL = auto()
    FULL = auto()
    THROUGH = auto()


def build_attack(
    fight_context: FightContext,
    target: str,
    weapon: str | None = None,
    aim: str | None = None,
    mode: FireMode | None = None,
    bullets: Bullets | None = None,
    distance: NonNegativeInt | None = None,
    cover: CoverOption | None = None,
    through: NonNegativeInt | None = None,
    modifier: SignedInt = 0,
    unaware: bool = False,
    as_: str | None = None,
    target2: str | None = None,
    target3: str | None = None,
) -> Attack | UseManoeuvre:
    """Build the action of the options of /attack and /odds: `UseManoeuvre` for an area weapon, or else `Attack`.

    For an `Attack`, `bullets` or several targets imply full auto.
    """
    attacker = fight_context.resolve_actor(as_)
    target_names = [name for name in (target, target2, target3) if name is not None]
    weapon_name = fight_context.resolve_weapon_name(attacker, weapon)
    if manoeuvre := find_area_manoeuvre(fight_context, attacker, weapon_name):
        if unaware or mode not in (None, FireMode.SINGLE) or {aim, bullets, distance, cover, through} != {None}:
            raise UserError("manoeuvre.area_weapon", weapon=manoeuvre.label)
        return replace(build_area_action(fight_context, attacker, manoeuvre, target_names), modifier=modifier)
    target_ids = tuple(fight_context.resolve_entity(name).id for name in target_names)
    return Attack(
        attacker.id,
        target_ids,
        weapon_name,
        enum_options.parse_aim(aim, fight_context.render_context.localizer),
        mode or (FireMode.AUTO if bullets or len(target_ids) > 1 else FireMode.SINGLE),
        bullets,
        distance,
        None if cover in (None, CoverOption.THROUGH) else Cover(str(cover)),
        through,
        cover is CoverOption.THROUGH,
        modifier,
        Defence.NONE if unaware else None,
    )


@router.command("attack", allow_dm=True, allow_speech=True, options_of=build_attack, **SUGGESTERS)
async def submit_attack(ctx: CommandContext, **options: Any) -> None:
    fight_context = await ctx.get_fight_context()
    action = build_attack(fight_context, **options)
    try:
        await ctx.submit_request(action)
    except UserError as error:
        if not isinstance(action, Attack):
            raise
        refusal = error
        raise await fight_context.run_query(
            lambda: suggest_approach(fight_context.fight_view.fight, action, refusal)
        ) from None


@router.component("details")
async def show_details(ctx: CommandContext, fight_id: int, step: int) -> None:
    fight_context = await ctx.get_fight_context_by_id(fight_id)
    if step > fight_context.record.fight.step:
        raise UserError("stale.button")
    for entry in await ctx.store.journal.read_entries(fight_id, step, step):
        viewer = fight_context.record.access.get_viewer(ctx.user_id, open_numbers=entry.open_numbers)
        events = entry.events
        if viewer.is_gm and any(isinstance(event, AttackRolled) and event.subject.npc for event in events):
            events += tuple(await load_prompt_explanations(ctx.store.journal, ctx.store.undo_history, fight_id, step))
        await ctx.send_ephemeral(render_details(redact_events(events, viewer), ctx.localizer))
        return
    raise UserError("stale.button")
