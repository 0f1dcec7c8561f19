import subprocess
import sys

SCRIPT = """
import sys
from bot import cli

cli.preload_async_engine()
cli.server.create_bot(cli.Settings(database_url="sqlite:///unused.db"))
print(sys.get_lazy_imports(), sys.get_lazy_imports_filter(), *sys.modules)
"""


def test_creating_the_bot_imports_no_unused_library_and_restores_the_import_mode():
    mode, import_filter, *modules = subprocess.check_output([sys.executable, "-c", SCRIPT], text=True).split()
    assert (mode, import_filter) == ("normal", "None")
    assert "sqlalchemy.ext.asyncio.engine" in modules
    unused_modules = {"sqlalchemy.orm", "sqlalchemy.dialects.postgresql", "alembic", "numpy", "PIL.Image", "openpyxl"}
    assert unused_modules.intersection(modules) == set()
