import pytest
from msgspec.structs import replace

from rules.ai.difficulty import Rating
from rules.model.encounters import build_add_action, get_builtin_encounter


@pytest.fixture
def set_encounter(game, monkeypatch):
    """Replace the encounter search, which takes a second, with one cellar rat or with the arguments of the last call.

    The result's `jobs` attribute lists the searches that were requested.
    """

    def set_encounter(name, npc_count, win_count=8):
        encounter = get_builtin_encounter(name)
        troops = build_add_action(encounter, "en", npc_count / encounter.npc_count).troops

        async def run_job(queue_key, job):
            set_encounter.jobs.append(job)
            return Rating(replace(encounter, troops=troops), win_count, 10)

        monkeypatch.setattr(game.sessions.opponent.workers, "run_job", run_job)

    set_encounter.jobs = []
    set_encounter("Vermin", 1)
    return set_encounter
