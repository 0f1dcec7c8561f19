"""The `/gm` commands that change fighters directly."""

from bot.inputs import autocomplete, entry_lookup, enum_options, field_options
from bot.interactions.context import CommandContext, InteractionContext
from bot.interactions.router import Router, Suggestions
from rules.core.enums import DamageType, Part, Rank
from rules.core.limits import NonNegativeInt
from rules.model import actions

router = Router()


@router.command("gm damage", target=autocomplete.suggest_groups, part=autocomplete.suggest_parts)
async def apply_damage(
    ctx: CommandContext,
    target: str,
    power: NonNegativeInt,
    type_: DamageType = DamageType.CRUSHING,
    part: str | None = None,
) -> None:
    fight_context = await ctx.get_gm_context()
    target_ids, aim = fight_context.resolve_entity_ids(target), enum_options.parse_aim(part, ctx.localizer)
    await ctx.submit_request(actions.ApplyDamage(target_ids, power, type_, aim))


async def _suggest_limbs(ctx: InteractionContext, query: str) -> Suggestions:
    return entry_lookup.suggest_names(query, field_options.list_field_values("disabled", ctx.localizer))


@router.command("gm heal", target=autocomplete.suggest_groups, wound=autocomplete.suggest_wounds, part=_suggest_limbs)
async def heal_targets(ctx: CommandContext, target: str, wound: str | None = None, part: str | None = None) -> None:
    fight_context = await ctx.get_gm_context()
    rank = None if wound is None else enum_options.parse_enum(wound, Rank, "wound", ctx.localizer)
    target_ids = fight_context.resolve_entity_ids(target)
    limb = None if part is None else enum_options.parse_enum(part, Part, "part", ctx.localizer)
    await ctx.submit_request(actions.Heal(target_ids, rank, limb))


@router.command(
    "gm set", target=autocomplete.suggest_groups, field=field_options.suggest_fields, value=field_options.suggest_values
)
async def set_field(ctx: CommandContext, target: str, field: str, value: str) -> None:
    await ctx.submit_request(
        await field_options.parse_field_edit(ctx, await ctx.get_gm_context(), target, field, value),
        has_private_options=True,
    )


@router.command("gm away", target=autocomplete.suggest_groups)
async def set_away(ctx: CommandContext, target: str, back: bool = False) -> None:
    fight_context = await ctx.get_gm_context()
    await ctx.submit_request(
        actions.SetAway(fight_context.resolve_entity_ids(target, list(fight_context.fight_view.fighters)), not back)
    )
