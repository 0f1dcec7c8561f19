"""`/say` and its form."""

from bot.commands.characters.personas import load_npc, resolve_persona, suggest_personas
from bot.inputs import autocomplete
from bot.interactions.component_dispatch import get_form_values
from bot.interactions.context import CommandContext, InteractionContext
from bot.interactions.fight_context import FightContext
from bot.interactions.form_input import attribute_errors_to_input
from bot.interactions.router import Router, Suggestions
from bot.interactions.speech_input import SpeechText
from bot.sessions.requests import Speak
from bot.sessions.roleplay import load_portrait
from bot.views.common import forms
from bot.views.common.message import Message
from bot.views.events import speech
from rules.core.errors import UserError
from rules.model.sheet import Sheet

router = Router()


async def _suggest_speakers(ctx: InteractionContext, query: str) -> Suggestions:
    suggester = autocomplete.suggest_actors if await ctx.find_fight_context() else suggest_personas
    return await suggester(ctx, query)


@router.command("say", allow_dm=True, as_=_suggest_speakers)
async def say_text(ctx: CommandContext, text: SpeechText | None = None, as_: str | None = None) -> None:
    if text is None:
        values = {speech.SPEAKER_INPUT: as_} if as_ else {}
        await ctx.responder.show_form(forms.fill_form(speech.SPEECH_FORM, await _build_layout(ctx), values))
    else:
        ctx.set_speech(text, as_)
        await _post_speech(ctx, as_)


async def _build_layout(ctx: CommandContext) -> forms.FormLayout:
    return speech.build_form_layout(ctx.localizer)


@router.form(speech.SPEECH_FORM, _build_layout)
async def submit_speech(ctx: CommandContext) -> None:
    await _post_speech(ctx, get_form_values(ctx).get(speech.SPEAKER_INPUT))


async def _post_speech(ctx: CommandContext, speaker_name: str | None) -> None:
    if not ctx.speech:
        raise UserError("text.blank")
    # A direct message has no saved characters to speak as.
    fight_context = await (ctx.find_fight_context() if ctx.interaction.guild_id else ctx.get_fight_context())
    if fight_context:
        await _speak_in_fight(ctx, fight_context, speaker_name)
        return
    with attribute_errors_to_input(speech.SPEAKER_INPUT):
        persona = await resolve_persona(ctx, speaker_name)
    ctx.check_roleplay_limit()
    if persona.character_id is not None:
        sheet = (await ctx.store.characters.get_character(ctx.guild_id, ctx.user_id, persona.character_id)).sheet
    elif persona.npc_entry_id is not None:
        sheet = await load_npc(ctx, persona.npc_entry_id)
    else:
        raise UserError("stale.fight")
    await ctx.send_public(await _render_card(ctx, sheet))


async def _speak_in_fight(ctx: CommandContext, fight_context: FightContext, speaker_name: str | None) -> None:
    with attribute_errors_to_input(speech.SPEAKER_INPUT):
        fighter = fight_context.resolve_actor(speaker_name, is_eligible=lambda _: True)
    private_card = await _render_card(ctx, fighter, ctx.localizer("speech.hidden")) if fighter.ref.hidden else None
    await ctx.submit_request(Speak(fighter.id), render_panel=(lambda *_: private_card) if private_card else None)


async def _render_card(ctx: CommandContext, speaker: Sheet, *notes: str) -> Message:
    portrait = await load_portrait(ctx.store.images, ctx.scope_id, speaker.portrait, speaker.name)
    return speech.render_card(speaker.name, ctx.speech, portrait, notes)
