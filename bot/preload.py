"""Imports SQLAlchemy's asyncio extension without the ORM, which the bot never uses."""

import importlib
import sys

_PACKAGE = "sqlalchemy.ext.asyncio"


def preload_async_engine() -> None:
    """Import `_PACKAGE` with its re-exports made lazy. Call this before anything else imports it."""
    mode, import_filter = sys.get_lazy_imports(), sys.get_lazy_imports_filter()
    sys.set_lazy_imports_filter(lambda importer, *_: importer == _PACKAGE)
    sys.set_lazy_imports("all")
    try:
        importlib.import_module(_PACKAGE)
    finally:
        sys.set_lazy_imports(mode)
        sys.set_lazy_imports_filter(import_filter)
