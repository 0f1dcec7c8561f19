"""The fight data that every view receives."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from bot.locales import Localizer
from rules.model.matches import Match
from rules.visibility.fight_view import FightView


class RenderContext(NamedTuple):
    """One viewer's `FightView` and language, with the fight's access and timer state.

    `owner_ids_by_fighter` maps fighter ids to user ids, and deadlines are in Unix time.
    """

    localizer: Localizer
    fight_view: FightView
    fight_id: int
    gm_ids: tuple[int, ...]
    owner_ids_by_fighter: Mapping[int, int]
    turn_deadline: int | None = None
    prompt_deadlines: Mapping[int, int] = frozendict()
    is_paused: bool = False
    auto_levels: Mapping[str, str] = frozendict()
    is_auto_paused: bool = False
    match: Match | None = None
    invited_user_id: int = 0
    is_direct_message: bool = False
    has_narration: bool = True

    @property
    def is_auto_turn(self) -> bool:
        """Whether the computer plays the acting side's unowned fighters now."""
        return self.fight_view.state.acting_side in self.auto_levels and not self.is_auto_paused

    def get_owner_ids(self, fighter_ids: Iterable[int]) -> list[int]:
        """Return the distinct ids of the users who own `fighter_ids`.

        An unowned fighter counts as the lead GM's or, in a match, as that of user 0, who is nobody.
        """
        default_id = next(iter(self.gm_ids), 0)
        return list(dict.fromkeys(self.owner_ids_by_fighter.get(fighter_id, default_id) for fighter_id in fighter_ids))
