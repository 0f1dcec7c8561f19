"""Persistence. Reads query the database directly, and all writes go through one `Writer`."""

from bot.store.characters import CharacterStore
from bot.store.database import Database
from bot.store.fights.journal import Journal
from bot.store.fights.undo_history import UndoHistory
from bot.store.guild_settings import GuildSettingsStore
from bot.store.images import ImageStore
from bot.store.library import LibraryStore
from bot.store.metadata import MetadataStore
from bot.store.parties import PartyStore
from bot.store.play_by_post import PlayByPostStore
from bot.store.privacy.fight_search import FightSearch
from bot.store.secret_rolls import SecretRollStore


class Store:
    """The database at `url`, and one repository for each kind of stored data."""

    def __init__(self, url: str) -> None:
        self.database = Database(url)
        self.journal = Journal(self.database)
        self.undo_history = UndoHistory(self.database)
        self.fight_search = FightSearch(self.database)
        self.characters = CharacterStore(self.database)
        self.parties = PartyStore(self.database)
        self.library = LibraryStore(self.database)
        self.guild_settings = GuildSettingsStore(self.database)
        self.secret_rolls = SecretRollStore(self.database)
        self.images = ImageStore(self.database)
        self.play_by_post = PlayByPostStore(self.database)
        self.metadata = MetadataStore(self.database)
