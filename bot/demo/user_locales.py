"""Locales for simcord's users."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

from simcord import interactions


@contextlib.contextmanager
def patch_user_locales(get_locale: Callable[[int], str]) -> Iterator[None]:
    """Give each simulated user the locale that `get_locale` returns for their id.

    simcord hard-codes en-US in every interaction and has no setting for it, so this patches its payload builder.
    """
    build_payload = interactions.base_payload

    def build_localized_payload(*args: Any, **kwargs: Any) -> Any:
        record, payload = build_payload(*args, **kwargs)
        return record, payload | {"locale": get_locale(kwargs["user_id"])}

    with mock.patch.object(interactions, "base_payload", build_localized_payload):
        yield
