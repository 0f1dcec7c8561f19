"""Makes simcord's wait for an idle bot independent of the machine's speed."""

import asyncio

POLL_INTERVAL_SECONDS = 0.001
TOTAL_TIMEOUT_SECONDS = 120


def patch_settlement(env, monkeypatch):
    """Retry each settlement of `env` that times out, for up to `TOTAL_TIMEOUT_SECONDS`.

    simcord's 5-second deadline is wall-clock time, and includes the wait for a child process. On a busy machine, a job
    such as the encounter search of /arena exceeds it. Any timer that fires meanwhile, such as the deferral's, starts a
    nested settlement with a deadline of its own, so one slow job raises several timeouts.

    A larger `env.settle_timeout` is no substitute: simcord also waits in real time for every timer due within it.
    simcord has no public setting for the poll interval, which defaults to 50 ms.
    """
    settle_once = env._settle_internal

    async def settle_with_retries(**options):
        loop = asyncio.get_running_loop()
        deadline = loop.time() + TOTAL_TIMEOUT_SECONDS
        options.setdefault("idle", POLL_INTERVAL_SECONDS)
        while True:
            try:
                return await settle_once(**options)
            except TimeoutError:
                if loop.time() >= deadline:
                    raise
                options.pop("_deadline", None)

    monkeypatch.setattr(env, "_settle_internal", settle_with_retries)
