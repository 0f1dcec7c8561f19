"""Speech and portraits. Neither affects the rules, so a step with nothing else stays outside the undo history."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from bot.sessions.requests import CosmeticRequest, Requester, SessionRequest, SetPortrait, Speak
from bot.sessions.transitions import Transition
from bot.store.fights import patches
from bot.store.fights.record import FightRecord
from bot.store.images import ImageStore
from bot.views.common.message import File, Message
from bot.views.events import speech
from rules.core import limits
from rules.core.errors import UserError
from rules.core.names import replace_unprintable
from rules.model.actions import FighterAction
from rules.model.events import Spoke

MAX_SPEECH_LINES = 30
_BLANK_LINES = re.compile(r"\n{3,}")


def sanitize_speech(text: str) -> str:
    """Return `text` without control characters or repeated blank lines. Lines past `MAX_SPEECH_LINES` are joined."""
    if len(text) > limits.MAX_SPEECH_LENGTH:
        raise UserError("text.too_long", length=len(text), limit=limits.MAX_SPEECH_LENGTH)
    text = "\n".join(replace_unprintable(line).rstrip() for line in text.splitlines()).strip("\n")
    *lines, last_line = _BLANK_LINES.sub("\n\n", text).split("\n", MAX_SPEECH_LINES - 1)
    return "\n".join((*lines, last_line.replace("\n", " ")))


def _get_fighter_ids(request: CosmeticRequest) -> Sequence[int]:
    return [request.by] if isinstance(request, Speak) else request.fighter_ids


def authorize_request(record: FightRecord, requester: Requester, request: CosmeticRequest) -> None:
    """Raise `UserError` unless `requester` is a GM or owns each fighter in `request`."""
    access, user_id = record.access, requester.user_id
    if not (requester.is_privileged or user_id in access.gm_ids):
        access.check_not_banned(user_id)
        if any(access.owners.get(fighter_id) != user_id for fighter_id in _get_fighter_ids(request)):
            raise UserError("not_yours")


def apply_request(record: FightRecord, request: CosmeticRequest) -> Transition:
    """Return a step that keeps the undo position and the redo stack. `add_speech` adds the event of `Speak`."""
    fighters = record.fight.fighters
    if not all(fighter_id in fighters for fighter_id in _get_fighter_ids(request)):
        raise UserError("gone")
    changed = (
        {fighter_id: replace(fighters[fighter_id], portrait=request.portrait) for fighter_id in request.fighter_ids}
        if isinstance(request, SetPortrait)
        else {}
    )
    fight = replace(record.fight, fighters={**fighters, **changed}, step=record.fight.step + 1)
    history = replace(record.history, cosmetic_step_count=record.history.cosmetic_step_count + 1)
    patch_pair = patches.compute_patches(record.fight, fight, changed)
    return Transition(replace(record, fight=fight, history=history), (), patches=patch_pair)


def add_speech(before: FightRecord, transition: Transition, request: SessionRequest, text: str) -> Transition:
    """Return `transition` with `text` as its first event, if a fighter performs `request`.

    The speech is public only if the fighter is visible after the step, as when an attack has revealed it.
    """
    if not isinstance(request, FighterAction | Speak):
        return transition
    fighter = transition.record.fight.fighters.get(request.by) or before.fight.fighters[request.by]
    speaker = fighter if fighter.is_on_field else before.fight.fighters[request.by]
    return transition._replace(events=(Spoke(speaker.ref, text, speaker.portrait), *transition.events))


async def load_portrait(images: ImageStore, guild_id: int, portrait: str, alt_text: str) -> File | None:
    """Return the image with the hash `portrait`, or None if that is empty or the image has been erased."""
    data = await images.load_image(guild_id, portrait) if portrait else None
    return File("portrait.webp", data, alt_text) if data else None


async def prepend_speech(
    images: ImageStore, guild_id: int, event: Spoke | None, result: Message | None
) -> Message | None:
    """Return `result` below the card of `event`, if there is one."""
    if event is None:
        return result
    portrait = await load_portrait(images, guild_id, event.portrait, event.subject.name)
    return speech.prepend_card(speech.render_card(event.subject.name, event.text, portrait), result)
