"""Base classes of all game data."""

from msgspec import Struct


class Record(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """An immutable struct. Stored documents omit default values, so changing a default changes the stored format."""


class NamedRecord(Record, frozen=True):
    """A named record. `name` is user-entered or English; `ja` is the optional Japanese name."""

    name: str = ""
    ja: str = ""

    def get_name(self, language: str) -> str:
        return self.ja if self.ja and language == "ja" else self.name

    @property
    def label(self) -> NamedRecord:
        """A plain `NamedRecord` with these names, without the fields of a subclass."""
        return NamedRecord(self.name, self.ja)

    @property
    def aliases(self) -> tuple[str, ...]:
        return (self.name, self.ja) if self.ja else (self.name,)


class EntityRef(Record, frozen=True):
    """A snapshot of a fighter's or vehicle's identity, so that an event can be rendered without its fight."""

    id: int
    name: str
    npc: bool = False
    hidden: bool = False
    animal: bool = False


class Action(Record, frozen=True):
    """A request to change a fight. Only a GM may submit one, unless it is a `FighterAction` or a `Join`."""
