"""Removes one user from the documents of one fight.

It edits decoded JSON instead of structs, so that one traversal reaches every `EntityRef`, however deeply undo summaries
nest it. Both sides of every patch get the same edits as the current fighters, which keeps undo and redo consistent.
"""

from collections.abc import Callable, Iterable
from typing import Any

from msgspec import json
from msgspec.structs import replace

from bot.store.codec import encode_document
from bot.store.fights.record import ERASED_USER_ID, AccessControl
from rules.core.names import generate_unique_names

type JsonObject = dict[str, Any]


def anonymize_access(access: AccessControl, user_id: int) -> AccessControl:
    """Return `access` without `user_id`. No player succeeds an only GM, because that would reveal what is hidden."""
    gm_ids = tuple(gm_id for gm_id in access.gm_ids if gm_id not in (user_id, ERASED_USER_ID))
    return replace(
        access,
        gm_ids=gm_ids or (() if access.match else (ERASED_USER_ID,)),
        invited_user_id=ERASED_USER_ID if access.invited_user_id == user_id else access.invited_user_id,
        owners={fighter_id: owner_id for fighter_id, owner_id in access.owners.items() if owner_id != user_id},
        banned_user_ids=tuple(banned_id for banned_id in access.banned_user_ids if banned_id != user_id),
    )


class Anonymizer:
    """Renames the fighters that `user_id` joined as after `base_name`, and unlinks the user's saved characters.

    Those fighters, and the NPCs that the user added, also lose their notes, and the user's speech is removed.
    Call `scan_step` for each step that the user authored or that contains `base_name`, then `assign_names`, then the
    `rewrite_` methods.
    """

    def __init__(self, user_id: int, base_name: str) -> None:
        self._user_id = user_id
        self._base_name = base_name
        self._joined_ids: set[int] = set()
        self._created_ids: set[int] = set()
        self._character_ids: set[str] = set()
        self._used_names: set[tuple[int, str]] = set()
        self._new_names: dict[int, str] = {}

    def scan_step(self, author_id: int, events_document: str, patches_document: str) -> None:
        events, (before, after) = json.decode(events_document)[1], json.decode(patches_document)[1]
        for fighter_id, fields in after.get("fighters", {}).items():
            if fields and "name" in fields:
                self._used_names.add((int(fighter_id), fields["name"]))
        if author_id != self._user_id or any(event["event"] == "rewound" for event in events):
            return
        created_ids = {int(fighter_id) for fighter_id, fields in before.get("fighters", {}).items() if fields is None}
        self._created_ids |= created_ids
        for event in events:
            is_arrival = event["event"] == "arrived" and event["how"] in ("joined", "asked", "returned")
            # A GM's approval is an arrival too, but it neither creates a fighter nor claims a character.
            if is_arrival and (event["who"]["id"] in created_ids or "characters" in after):
                self._joined_ids.add(event["who"]["id"])
                self._character_ids.update(after.get("characters", ()))

    def assign_names(self) -> None:
        """Choose names that no other fighter has ever had, so that no undo produces a duplicate."""
        used_names = [name for fighter_id, name in self._used_names if fighter_id not in self._joined_ids]
        names = generate_unique_names(self._base_name, used_names, is_numbered=True)
        self._new_names = dict(zip(sorted(self._joined_ids), names, strict=False))

    def rewrite_fighter(self, document: str) -> str:
        return _edit_document(document, lambda fields: self._edit_fighter(fields["id"], fields))

    def rewrite_events(self, author_id: int, document: str) -> str:
        def edit_step(events: list[JsonObject]) -> None:
            if author_id == self._user_id:
                events[:] = [event for event in events if event["event"] != "spoke"]
            self._edit_events(events)

        return _edit_document(document, edit_step)

    def rewrite_patches(self, document: str) -> str:
        return _edit_document(document, self._edit_patches)

    def _edit_fighter(self, fighter_id: int, fields: JsonObject) -> None:
        """Edit `fields`, which is a whole fighter or the changed fields of one."""
        replacements: JsonObject = {"notes": ""} if fighter_id in self._created_ids else {}
        if name := self._new_names.get(fighter_id):
            replacements = {"name": name, "group": name, "ja": "", "notes": "", "portrait": ""}
        # A reassigned fighter can hold another user's character, which only its claim releases.
        if (claim := fields.get("claim")) and str(claim["character"]) in self._character_ids:
            replacements["claim"] = None
        fields.update({key: value for key, value in replacements.items() if key in fields})

    def _edit_patches(self, patches: Iterable[JsonObject]) -> None:
        for patch in patches:
            for fighter_id, fields in patch.get("fighters", {}).items():
                self._edit_fighter(int(fighter_id), fields or {})
            for character_id in self._character_ids & patch.get("characters", {}).keys():
                del patch["characters"][character_id]
            if adjustment := patch.get("adjustment"):
                self._edit_patches([adjustment])

    def _edit_events(self, value: Any) -> None:
        if isinstance(value, list):
            for item in value:
                self._edit_events(item)
        elif isinstance(value, dict):
            self._edit_events(list(value.values()))
            match value:
                case {"event": "seated", "user": self._user_id}:
                    value["user"] = ERASED_USER_ID
                case {"event": "edited", "field": "name", "who": {"id": fighter_id}} if fighter_id in self._new_names:
                    value["old"] = value["new"] = self._new_names[fighter_id]
                case {"event": "spoke", "who": {"id": fighter_id}} if fighter_id in self._new_names:
                    value.pop("portrait", None)
                case {"id": fighter_id, "name": _} if fighter_id in self._new_names:
                    value["name"] = self._new_names[fighter_id]


def _edit_document(document: str, edit: Callable[[Any], None]) -> str:
    """Return `document` after `edit` has mutated its value."""
    value = json.decode(document)[1]
    edit(value)
    return encode_document(value)
