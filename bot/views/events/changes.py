"""A sentence for each change of a fighter's state. It omits the subject, which the enclosing card or line names."""

from bot.locales import Localizer
from bot.views.common.effects import format_scope
from bot.views.common.text import capitalize_first, format_name, format_signed
from rules.core.record import NamedRecord
from rules.model.events import ActionPerformed, ConditionChanged, EffectChanged, HoldChanged, StanceChanged

Change = ConditionChanged | HoldChanged | StanceChanged | EffectChanged | ActionPerformed
EFFECT_ACTION_KEYS = ("improvise", "holster", "posture")
"""Each `ActionPerformed.action_key` that a manoeuvre's effect emits."""


def format_change(event: Change, localizer: Localizer) -> str:
    match event:
        case ConditionChanged(condition="interrupted", item=NamedRecord(cell_name)):
            return localizer("change.interrupted_at", cell=cell_name)
        case ConditionChanged():
            return localizer(
                f"suffered.{event.condition}",
                part=capitalize_first(localizer.translate_enum(event.part)) if event.part else "",
                thing=format_name(event.item, localizer) if event.item else "",
                who=format_name(event.subject, localizer),
            )
        case HoldChanged():
            key = "change.released" if event.ended else "change.held"
            return localizer(key, holder=format_name(event.holder, localizer))
        case StanceChanged(is_lost=True):
            return localizer("change.aim_lost")
        case StanceChanged():
            target_name = format_name(event.target, localizer) if event.target else ""
            return localizer(f"stance_change.{event.kind}", target=target_name)
        case EffectChanged():
            return localizer.pluralize(
                "change.hidden_modifier" if event.modifier is None else "change.modifier",
                event.rounds or 1,
                modifier=format_signed(event.modifier or 0),
                scope=format_scope(event.column, localizer),
            )
        case ActionPerformed(item=NamedRecord() as weapon):
            key = "change.holstered" if event.action_key == "holster" else "change.improvised"
            return localizer(key, weapon=format_name(weapon, localizer))
        case ActionPerformed():
            return localizer("change.posture", posture=localizer(f"posture.{event.variant}"))
