"""Fighter actions other than attacks, movement and weapon handling."""

from rules.core import limits, names
from rules.core.enums import Cover, ModifierColumn
from rules.core.errors import UserError
from rules.core.record import NamedRecord
from rules.mechanics import checks, turns
from rules.mechanics.context import RuleContext
from rules.model.actions import MakeCheck, Other, Pass, TakeCover, Transform, Yield
from rules.model.events import ActionPerformed, CheckRolled, Modifier


def make_check(context: RuleContext, action: MakeCheck) -> None:
    """C1, C2. Roll a check. Any living fighter may do so at any time for free, unless `action.action` is set."""
    rules, state = context.rules, context.state
    fighter = turns.spend_action(context, action.by) if action.action else context.get_fighter(action.by)
    if fighter.is_dead:
        raise UserError("cannot_act.dead", who=fighter.ref)
    number = names.parse_integer(action.ability) if action.ability not in fighter.form.further else None
    ability = checks.get_ability(rules, fighter, action.ability) if number is None else Modifier("number", number)
    own = [
        ability,
        *checks.get_modifiers(rules, state, fighter, ModifierColumn.CHECK),
        *checks.make_nonzero_modifier("modifier", action.modifier),
    ]
    against, opponent = [Modifier("difficulty", action.difficulty)], None
    if action.opponent is not None:
        opponent = context.get_fighter(action.opponent)
        if opponent.id == fighter.id:
            raise UserError("self_attack")
        opposing_ability = action.against or action.ability
        # An ability that the opponent lacks counts as 0, because an error would disclose its hidden sheet.
        has_ability = opposing_ability in opponent.form.further or opposing_ability in checks.COMMON_ABILITIES
        against = [
            checks.get_ability(rules, opponent, opposing_ability)
            if has_ability
            else Modifier("further", 0, opposing_ability),
            *checks.get_modifiers(rules, state, opponent, ModifierColumn.CHECK),
            *checks.make_nonzero_modifier("difficulty", action.difficulty),
        ]
    result = checks.roll_check(rules, context.dice, "check", own, against)
    context.emit_event(
        CheckRolled(fighter.ref, "check", ability, result, opponent.ref if opponent else None, secret=action.secret)
    )


def take_cover(context: RuleContext, action: TakeCover) -> None:
    fighter = turns.require_free_action(context, action.by)
    if context.state.battle_map:
        raise UserError("map.decides_cover")
    if action.cover is Cover.FULL and fighter.exposed:
        raise UserError("exposed", who=fighter.ref)
    durability = None if action.cover is Cover.NONE else action.durability
    context.update_fighter(fighter, cover=action.cover, cover_durability=durability)
    context.emit_event(ActionPerformed(fighter.ref, "cover", amount=durability, variant=action.cover))


def change_form(context: RuleContext, action: Transform) -> None:
    """F1. Change to the form named `action.form`, or else to the next form. Wounds and disabled parts persist."""
    fighter = turns.spend_action(context, action.by)
    form_count = len(fighter.forms)
    other_indexes = ((fighter.form_index + offset) % form_count for offset in range(1, form_count))
    form_index = next((index for index in other_indexes if action.form in (None, fighter.forms[index].name)), None)
    if form_index is None:
        raise UserError("no_other_form" if form_count == 1 else "same_form", who=fighter.ref)
    fighter = context.update_fighter(fighter, form_index=form_index)
    context.emit_event(ActionPerformed(fighter.ref, "transform", fighter.form.label))


def yield_fight(context: RuleContext, action: Yield) -> None:
    """T8. Mark the fighter as out. This is allowed in any turn, even with a pending defence prompt."""
    fighter = context.get_fighter(action.by)
    if fighter.incapacity not in (None, "stunned"):
        raise UserError(f"cannot_act.{fighter.incapacity}", who=fighter.ref)
    context.emit_event(ActionPerformed(context.update_fighter(fighter, out=True).ref, "yield"))


def perform_other_action(context: RuleContext, action: Other) -> None:
    text = names.sanitize_text(action.text, limits.MAX_TEXT_LENGTH)
    context.emit_event(ActionPerformed(turns.spend_action(context, action.by).ref, "other", NamedRecord(text)))


def pass_action(context: RuleContext, action: Pass) -> None:
    turns.require_fight_begun(context)
    context.emit_event(ActionPerformed(turns.spend_action(context, action.by).ref, "pass"))
