"""One user's view of a fight, and the resolution of the names that they enter."""

from collections.abc import Callable, Iterable, Sequence

from bot.interactions.completion import create_splitter, strip_label
from bot.locales import Localizer, get_aliases
from bot.sessions.rules_runner import run_fight_job
from bot.sessions.session import ChannelSession
from bot.store.fights.record import FightRecord
from bot.views.common.context import RenderContext
from bot.views.common.text import get_side_label
from rules.core import names
from rules.core.enums import ENEMIES, NEUTRAL, PLAYERS, Presence
from rules.core.errors import UserError
from rules.core.name_lists import NameSplitter
from rules.core.names import NameEntry
from rules.engine.attack_candidates import list_distinct_weapons
from rules.model.fighter import Fighter
from rules.model.sheet import Item
from rules.model.vehicle import Vehicle

Entity = Fighter | Vehicle


class FightContext:
    """Resolves names through the user's `FightView`, so a hidden name is unknown to a player."""

    def __init__(self, session: ChannelSession, record: FightRecord, user_id: int, localizer: Localizer) -> None:
        self.session = session
        self.record = record
        self.user_id = user_id
        self.render_context = session.get_private_render_context(record, user_id, localizer)
        self.fight_view = self.render_context.fight_view
        self.references_hidden_entity = False

    @property
    def public_context(self) -> RenderContext:
        return self.session.get_public_render_context(self.record)

    async def run_query[T](self, query: Callable[[], T]) -> T:
        """Return `query()`, which may measure lines and paths. On a map it runs in a thread."""
        return await run_fight_job(self.record, query) if self.record.fight.state.battle_map else query()

    def require_gm(self) -> FightContext:
        """Return this context, or raise `UserError` if the user is not a GM."""
        if not self.fight_view.viewer.is_gm:
            raise self.record.access.build_gm_only_error()
        return self

    def get_latest_render_context(self) -> RenderContext:
        """Return the render context for the fight's current state, which may be newer than `record`."""
        record = self.session.record
        if record is None or record is self.record or record.id != self.record.id:
            return self.render_context
        return self.session.get_private_render_context(record, self.user_id, self.render_context.localizer)

    def list_controlled_fighters(self) -> list[Fighter]:
        """Return the fighters that the user owns and, for a GM, those without an owner."""
        fight_view = self.fight_view
        if fight_view.viewer.is_gm:
            owners = self.record.access.owners
            return [fighter for fighter in fight_view.fighters if owners.get(fighter.id, self.user_id) == self.user_id]
        owned_ids = sorted(fight_view.viewer.owned_ids)
        return [fighter for fighter_id in owned_ids if (fighter := fight_view.get_fighter(fighter_id))]

    def list_own_fighters_by_presence(self, presence: Presence) -> list[Fighter]:
        return [
            fighter
            for fighter in self.fight_view.list_absent(presence)
            if fighter.id in self.fight_view.viewer.owned_ids
        ]

    def resolve_actor(self, name: str | None, is_eligible: Callable[[Fighter], bool] | None = None) -> Fighter:
        """Return the fighter called `name` or, if `name` is None, the user's only fighter or only eligible one.

        By default a fighter is eligible if it can act.
        """
        fight_view = self.fight_view
        if name is not None:
            fighter = self.resolve_fighter(name)
            if not (fight_view.viewer.is_gm or fighter.id in fight_view.viewer.owned_ids):
                self.record.access.check_not_banned(self.user_id)
                raise UserError("not_yours")
            return fighter
        candidates = self.list_controlled_fighters()
        if not candidates:
            if waiting := self.list_own_fighters_by_presence(Presence.WAITING):
                raise UserError("already_joined.waiting", who=waiting[0].ref)
            if fight_view.viewer.is_gm:
                raise UserError("no_npcs")
            self.record.access.check_not_banned(self.user_id)
            raise UserError("no_fighter")
        if len(candidates) > 1:
            # A neutral fighter acts only when it is named. `is_eligible` may select it, as for a pending defence.
            if not is_eligible:
                candidates = [fighter for fighter in candidates if not fighter.is_neutral] or candidates
            # Acting can reveal a hidden fighter, so visible fighters take precedence.
            visible = [fighter for fighter in candidates if not fighter.hidden] or candidates
            candidates = list(filter(is_eligible or fight_view.can_act, visible))
            if not (candidates or is_eligible):
                candidates = [fighter for fighter in visible if fighter.side == fight_view.state.acting_side]
            candidates = candidates or visible
        if len(candidates) > 1:
            raise UserError("say_who", suggestions=[fighter.name for fighter in candidates[:8]])
        return self._track_hidden(candidates[0])

    def resolve_fighter(self, name: str) -> Fighter:
        fighter = self.fight_view.find_by_name(name) or _find_match(
            name, _build_entries(self.fight_view.fighters), "fighter"
        )
        return self._track_hidden(fighter)

    def resolve_vehicle(self, name: str) -> Vehicle:
        return self._track_hidden(_find_match(name, _build_entries(self.fight_view.vehicles.values()), "vehicle"))

    def list_entities(self) -> list[Entity]:
        return [*self.fight_view.fighters, *self.fight_view.vehicles.values()]

    def resolve_entity(self, name: str) -> Entity:
        """Return the fighter or vehicle that matches `name`."""
        entity: Entity = self.fight_view.find_by_name(name) or _find_match(
            name, _build_entries(self.list_entities()), "fighter"
        )
        return self._track_hidden(entity)

    def list_groups(self, entities: list[Entity]) -> list[NameEntry[list[Entity]]]:
        """Return a name entry for each of `entities`, then for each of their groups, then for each side."""
        groups: dict[str, list[Entity]] = {}
        sides: dict[str, list[Entity]] = {}
        for entity in entities:
            groups.setdefault(names.normalize_name(entity.group), []).append(entity)
            if isinstance(entity, Fighter):
                sides.setdefault(entity.side, []).append(entity)
        return [
            *(((entity.name,), [entity]) for entity in entities),
            *(((members[0].group,), members) for members in groups.values() if len(members) > 1),
            *((self._get_side_aliases(side), members) for side, members in sides.items()),
        ]

    def create_entity_name_splitter(self) -> NameSplitter:
        """Return a parser that knows every visible name, so that a list splits the same way in every option."""
        return create_splitter(
            self.list_groups([*self.list_entities(), *self.fight_view.list_absent(Presence.WAITING)])
        )

    def resolve_entity_ids(self, text: str, candidates: list[Entity] | None = None) -> tuple[int, ...]:
        """Return the ids of the entities, groups and sides in the list `text`, limited to `candidates` if given."""
        entries = self.list_groups(self.list_entities() if candidates is None else candidates)
        parts = dict.fromkeys(self.create_entity_name_splitter().split(text) or [text])
        matches = [*_find_match(part, entries, "fighter") for part in parts]
        return tuple(dict.fromkeys(self._track_hidden(entity).id for entity in matches))

    def list_sides(self) -> list[NameEntry[str]]:
        """Return the fight's sides and the built-in ones. `NEUTRAL` is last, so a side named after it matches first."""
        sides = dict.fromkeys((*self.fight_view.state.sides, PLAYERS, ENEMIES))
        sides.pop(NEUTRAL, None)
        return [(self._get_side_aliases(side), side) for side in (*sides, NEUTRAL)]

    def resolve_side(self, text: str) -> str:
        """Return the side that matches `text`, among those that are in the fight."""
        entries = [(aliases, side) for aliases, side in self.list_sides() if side in self.fight_view.state.sides]
        side = names.find_match(text, entries, "side")
        self.references_hidden_entity |= side not in self.public_context.fight_view.state.sides
        return side

    def resolve_or_name_side(self, text: str | None, *, allow_neutral: bool = True) -> str | None:
        """Return the side whose name is exactly `text`, or else `text` as the name of a new side."""
        if text is None:
            return None
        key = names.normalize_name(text)
        entries = (entry for entry in self.list_sides() if allow_neutral or entry[1] != NEUTRAL)
        matches = (side for aliases, side in entries if key in map(names.normalize_name, aliases))
        return next(matches, None) or names.sanitize_text(text)

    def _get_side_aliases(self, side: str) -> tuple[str, ...]:
        localizer = self.render_context.localizer
        if side in (PLAYERS, ENEMIES, NEUTRAL):
            return get_aliases(f"side.{side}", localizer.language)
        return (get_side_label(side, localizer),)

    def list_weapons(self, fighter: Fighter) -> list[NameEntry[Item]]:
        """Return one entry for each weapon name of `fighter`, the readiest first."""
        return [
            ((item.weapon.get_name(self.render_context.localizer.language), *item.weapon.aliases), item)
            for item in list_distinct_weapons(self.fight_view.rules, fighter)
        ]

    def resolve_weapon_name(self, fighter: Fighter, text: str | None) -> str | None:
        return None if text is None else names.find_match(text, self.list_weapons(fighter), "weapon").weapon.name

    def _track_hidden[B: Entity](self, entity: B) -> B:
        """Return `entity`, and set `references_hidden_entity` if it is hidden."""
        self.references_hidden_entity |= entity.hidden
        return entity


def _find_match[T](text: str, entries: Sequence[NameEntry[T]], kind: str) -> T:
    return names.find_match(strip_label(text, entries), entries, kind)


def _build_entries[B: Entity](entities: Iterable[B]) -> list[NameEntry[B]]:
    return [((entity.name,), entity) for entity in entities]
