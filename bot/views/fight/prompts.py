"""The defence prompt."""

from collections.abc import Iterator

from bot.locales import Localizer
from bot.views.common import outcome_style
from bot.views.common.context import RenderContext
from bot.views.common.message import ButtonStyle, Component, Embed, Message, build_button, build_custom_id, build_rows
from bot.views.common.text import format_countdown, format_mention, format_name, format_name_list, format_number
from bot.views.events import cards
from rules.core.enums import Defence, Standing
from rules.model.fight import Prompt
from rules.visibility.fight_view import IncomingAttack, PromptView

DEFENCE_EMOJI = frozendict(
    {
        Defence.DODGE: "💨",
        Defence.PARRY: "⚔️",
        Defence.BLOCK: "🛡️",
        Defence.NONE: "🧍",
        Defence.DIVE: "🤸",
        Defence.COUNTER: "🗡️",
    }
)
_TRADE_PHRASE_KEYS = frozendict({Defence.DIVE: "prompt.dive_trade", Defence.COUNTER: "prompt.counter_trade"})
_MAX_REACTIONS = 4
"""Each is added and later removed, and `ReactionBudget` allows a prompt 8 requests."""
_MAX_METHODS_SHOWN = 5
_MAX_NAMES_SHOWN = 3


def render_prompt(context: RenderContext, prompt: Prompt) -> Message:
    """Render `prompt`, mentioning only the owner of the defender.

    The card is an embed, because the push notification of a Components V2 message has no text. Discord drops it
    without Embed Links, so the content alone is enough to answer.
    """
    localizer, prompt_view = context.localizer, context.fight_view.get_prompt_view(prompt)
    (owner_id,) = context.get_owner_ids([prompt_view.defender.id])
    question = _format_question(localizer, prompt_view, format_mention(owner_id))
    if deadline := context.prompt_deadlines.get(prompt_view.id):
        question += f"\n-# ⏳ {localizer('prompt.due', due=format_countdown(deadline))}"
    embed: Embed = {
        "description": "\n".join(_format_card_lines(context, prompt_view)),
        "color": outcome_style.WARNING_COLOUR,
    }
    if _is_blast(prompt_view):
        embed["footer"] = {"text": localizer("prompt.blast_hint")}
    elif None not in prompt_view.defences.values():
        embed["footer"] = {"text": localizer("prompt.hint")}
    return Message(question, build_defence_buttons(context, prompt_view), embed, mentioned_user_ids=(owner_id,))


def _is_blast(prompt_view: PromptView) -> bool:
    return all(attack.is_blast for attack in prompt_view.attacks)


def _format_question(localizer: Localizer, prompt_view: PromptView, player: str) -> str:
    attacks, defender = prompt_view.attacks, format_name(prompt_view.defender, localizer)
    names = [format_name(attack.attacker, localizer) for attack in attacks]
    if _is_blast(prompt_view):
        source = format_name(attacks[0].weapon, localizer)
        return localizer("prompt.ask_blast", player=player, defender=defender, source=source)
    if len(attacks) == 1 and attacks[0].manoeuvre:
        name = format_name(attacks[0].manoeuvre, localizer)
        return localizer("prompt.ask_manoeuvre", player=player, attacker=names[0], defender=defender, manoeuvre=name)
    attackers = format_name_list(names, localizer, _MAX_NAMES_SHOWN)
    return localizer.pluralize("prompt.ask", len(names), player=player, attackers=attackers, defender=defender)


def _format_method(attack: IncomingAttack, localizer: Localizer) -> str:
    method = cards.format_attack_method(attack.weapon, attack.aim, attack.mode, attack.bullets, localizer)
    if attack.divisor > 1:
        return localizer("prompt.weakened", means=method, divisor=attack.divisor)
    if attack.manoeuvre is None or attack.manoeuvre == attack.weapon:
        return method
    return localizer("prompt.with_weapon", manoeuvre=format_name(attack.manoeuvre, localizer), means=method)


def _format_card_lines(context: RenderContext, prompt_view: PromptView) -> Iterator[str]:
    localizer, attacks = context.localizer, prompt_view.attacks
    yield outcome_style.format_heading(
        localizer("prompt.blast_heading")
        if _is_blast(prompt_view)
        else localizer.pluralize("prompt.heading", len(attacks))
    )
    names_by_method: dict[str, list[str]] = {}
    for attack in attacks:
        names_by_method.setdefault(_format_method(attack, localizer), []).append(
            format_name(attack.attacker, localizer)
        )
    threats = list(names_by_method.items())
    for method, names in threats[:_MAX_METHODS_SHOWN]:
        yield localizer(
            "prompt.threat",
            attacker=format_name_list(names, localizer, _MAX_NAMES_SHOWN),
            defender=format_name(prompt_view.defender, localizer),
            means=method,
        )
    if omitted_count := sum(len(names) for _, names in threats[_MAX_METHODS_SHOWN:]):
        yield localizer("prompt.more", count=omitted_count)
    yield from (localizer(key) for defence, key in _TRADE_PHRASE_KEYS.items() if defence in prompt_view.defences)


def list_reaction_emojis(prompt_view: PromptView) -> list[str]:
    """Return the emoji that the bot adds, in button order. A user may still add that of any allowed defence."""
    ordered = _sort_defences(prompt_view)
    by_priority = sorted(
        ordered, key=lambda defence: (defence is not prompt_view.best_defence, defence not in _TRADE_PHRASE_KEYS)
    )
    return [DEFENCE_EMOJI[defence] for defence in ordered if defence in by_priority[:_MAX_REACTIONS]]


def _sort_defences(prompt_view: PromptView) -> list[Defence]:
    return sorted(prompt_view.defences, key=lambda defence: defence is Defence.NONE)


def build_defence_buttons(context: RenderContext, prompt_view: PromptView) -> list[Component]:
    """Return rows that fit a phone: the ordinary defences, then Dive and Counter, then no defence and Always."""
    localizer = context.localizer
    buttons = {
        defence: build_button(
            localizer.translate_enum(defence)
            + ("" if value is None or defence is Defence.NONE else f" {format_number(value)}"),
            build_custom_id("defend", context.fight_id, prompt_view.id, defence, None),
            ButtonStyle.PRIMARY if defence is prompt_view.best_defence else ButtonStyle.SECONDARY,
            DEFENCE_EMOJI[defence],
        )
        for defence, value in prompt_view.defences.items()
    }
    always_id = build_custom_id("defend", context.fight_id, prompt_view.id, Standing.BEST, True)
    last_row = build_rows(buttons.pop(Defence.NONE), build_button(localizer("button.always"), always_id))
    trade_buttons = [buttons.pop(defence) for defence in _TRADE_PHRASE_KEYS if defence in buttons]
    if len(buttons) == len(trade_buttons) == 1:
        return [*build_rows(*buttons.values(), *trade_buttons), *last_row]
    return [*build_rows(*buttons.values()), *build_rows(*trade_buttons), *last_row]
