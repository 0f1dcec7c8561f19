"""Jobs in child processes: results, resource limits and per-server queues."""

import asyncio
import os
import pickle
import subprocess
import sys
import threading
import time
from functools import partial

import pytest

from bot.formats.house_rules import read_house_rules
from bot.inputs import file_executor
from bot.jobs import child
from bot.jobs.processes import ProcessLimits, ProcessRunner
from bot.jobs.threads import ThreadRunner
from rules.core.errors import UserError

BLOCKING_JOB = partial(time.sleep, 600)


def create_runner(timeout_seconds=600, **limits):
    limits = ProcessLimits(timeout_seconds, memory_mib=256, **limits)
    return ProcessRunner(limits, busy_reason="job.busy", failure_reason="job.failed")


async def test_a_job_returns_its_result_from_another_process():
    runner = create_runner()
    assert await runner.run_job(1, os.getpid) != os.getpid()
    assert not runner.processes


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux lists threads in /proc.")
async def test_numpy_starts_no_thread_per_core_in_a_job():
    job = partial(eval, "__import__('numpy') and len(__import__('os').listdir('/proc/self/task'))")
    assert await create_runner().run_job(1, job) == 1


async def test_a_user_error_keeps_its_params():
    with pytest.raises(UserError) as caught:
        await create_runner().run_job(1, partial(read_house_rules, b"[body]\nskul = 1"))
    assert (caught.value.reason, caught.value.params) == ("field.unknown", {"field": "body.skul"})


async def test_a_job_is_killed_at_its_timeout():
    runner = create_runner(timeout_seconds=0.1)
    with pytest.raises(UserError, match=r"job\.failed"):
        await runner.run_job(1, BLOCKING_JOB)
    assert not runner.processes


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces RLIMIT_AS.")
async def test_a_job_cannot_exceed_its_memory_limit():
    runner = create_runner()
    assert await runner.run_job(1, partial(eval, "len(bytearray(2**26))")) == 2**26
    with pytest.raises(UserError, match=r"job\.failed"):
        await runner.run_job(1, partial(eval, "len(bytearray(2**28))"))


async def test_a_server_with_a_full_queue_does_not_delay_another():
    runner = create_runner(max_jobs_per_server=3)
    blocked = [asyncio.create_task(runner.run_job(1, BLOCKING_JOB)) for _ in range(3)]
    await asyncio.sleep(0)
    with pytest.raises(UserError, match=r"job\.busy"):
        await runner.run_job(1, int)
    assert await runner.run_job(2, partial(int, "7")) == 7
    (process,) = runner.processes
    for task in blocked:
        task.cancel()
    await asyncio.wait(blocked)
    assert process.returncode is not None and not runner.processes


async def test_a_server_with_a_full_thread_queue_does_not_delay_another():
    release = threading.Event()
    job_count = file_executor.LIMITS.max_jobs_per_server
    blocked = [asyncio.create_task(file_executor.run_in_thread(1, partial(release.wait, 60))) for _ in range(job_count)]
    await asyncio.sleep(0)
    with pytest.raises(UserError, match=r"file\.busy"):
        await file_executor.run_in_thread(1, int)
    assert await file_executor.run_in_thread(2, threading.current_thread) is not threading.current_thread()
    release.set()
    assert await asyncio.gather(*blocked) == [True] * job_count


async def test_a_warm_process_is_reused_and_replaced_when_it_dies():
    runner = create_runner(idle_seconds=600)
    first_pid = await runner.run_job(1, os.getpid)
    assert await runner.run_job(2, os.getpid) == first_pid
    (process,) = runner.processes
    process.kill()
    await process.wait()
    assert await runner.run_job(1, os.getpid) != first_pid
    with pytest.raises(UserError, match=r"job\.failed"):
        await runner.run_job(1, partial(os._exit, 1))
    assert await runner.run_job(1, partial(int, "7")) == 7
    await runner.stop_idle_processes()
    assert not runner.processes


async def test_an_idle_process_exits():
    runner = create_runner(idle_seconds=0.01)
    await runner.run_job(1, int)
    (process,) = runner.processes
    assert await asyncio.wait_for(process.wait(), 60) is not None
    await runner.stop_idle_processes()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no resource limits.")
async def test_each_job_of_a_warm_process_has_its_own_cpu_limit():
    runner = create_runner(timeout_seconds=100, idle_seconds=600)
    get_limit = partial(eval, "__import__('resource').getrlimit(__import__('resource').RLIMIT_CPU)[0]")
    first_limit = await runner.run_job(1, get_limit)
    await runner.run_job(1, partial(exec, f"import time\nwhile time.process_time() <= {first_limit - 100}: pass"))
    assert await runner.run_job(1, get_limit) > first_limit
    await runner.stop_idle_processes()


@pytest.mark.parametrize("missing_byte_count", [0, 1])
def test_a_process_whose_parent_has_died_exits_without_output(missing_byte_count):
    request, command = pickle.dumps(os.getpid), [sys.executable, "-m", child.__name__, str(2**30), "10"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        process.stdin.write(child.LENGTH_PREFIX.pack(len(request) + missing_byte_count) + request)
        process.stdin.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a priority for each thread")
async def test_child_processes_and_background_threads_have_a_lower_priority_than_the_event_loop():
    get_niceness, initial_niceness = partial(os.nice, 0), os.nice(0)
    expected = min(19, initial_niceness + child.NICE_INCREMENT)
    assert await create_runner().run_job(1, get_niceness) == expected
    assert await ThreadRunner("test", 1, 1, "job.busy", is_background=True).run_job(1, get_niceness) == expected
    assert get_niceness() == initial_niceness
