"""The names of an animal's parts, which replace those of a person's."""

from copy import copy
from functools import cache

from bot.locales import Localizer, get_localizer

_OVERRIDE_PREFIX = "animal."


def select_localizer(localizer: Localizer, is_animal: bool) -> Localizer:
    """Return the localizer, in the language of `localizer`, that names the parts of an animal or else of a person."""
    return _get_animal_localizer(localizer.language) if is_animal else get_localizer(localizer.language)


@cache
def _get_animal_localizer(language: str) -> Localizer:
    """Return a localizer in which each phrase of the `animal` table replaces the phrase whose key is its name."""
    localizer = copy(get_localizer(language))
    localizer.phrases = localizer.phrases | {
        key.removeprefix(_OVERRIDE_PREFIX): phrase
        for key, phrase in localizer.phrases.items()
        if key.startswith(_OVERRIDE_PREFIX)
    }
    return localizer
