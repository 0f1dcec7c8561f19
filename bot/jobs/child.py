"""Entry point of a worker process: pickled callables on stdin, and their pickled results or `UserError`s on stdout.

Each message is preceded by its length. The process exits when stdin is closed. The arguments are the memory limit in
bytes and each job's CPU limit in seconds.
"""

import math
import os
import pickle
import struct
import sys
import time

from rules.core.errors import UserError

OUT_OF_MEMORY_STATUS = 3
NICE_INCREMENT = 5
"""Lowers the priority of a job, so that the bot's threads preempt it when every core is busy."""
LENGTH_PREFIX = struct.Struct("!Q")


def apply_limits(memory_bytes: int, cpu_seconds: int) -> None:
    """Set the resource limits for the next job. The CPU limit ends this process even if the parent has died."""
    if sys.platform != "win32":
        import resource

        limits = {resource.RLIMIT_CPU: math.ceil(time.process_time()) + cpu_seconds, resource.RLIMIT_CORE: 0}
        if sys.platform == "linux":  # macOS does not enforce RLIMIT_AS.
            limits[resource.RLIMIT_AS] = memory_bytes
        for kind, requested in limits.items():
            _, maximum = resource.getrlimit(kind)
            limit = requested if maximum == resource.RLIM_INFINITY else min(requested, maximum)
            resource.setrlimit(kind, (limit, maximum))


def run_job(request_length: int) -> object:
    request = sys.stdin.buffer.read(request_length)
    if len(request) < request_length:
        raise BrokenPipeError(f"stdin ended after {len(request)} of {request_length} bytes")
    try:
        return pickle.loads(request)()  # noqa: S301 - The parent process wrote it.
    except UserError as error:
        return error


def serve_jobs(memory_bytes: int, cpu_seconds: int) -> None:
    if sys.platform != "win32":
        os.nice(NICE_INCREMENT)
    while prefix := sys.stdin.buffer.read(LENGTH_PREFIX.size):
        apply_limits(memory_bytes, cpu_seconds)
        response = pickle.dumps(run_job(*LENGTH_PREFIX.unpack(prefix)))
        sys.stdout.buffer.writelines((LENGTH_PREFIX.pack(len(response)), response))
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    try:
        serve_jobs(*map(int, sys.argv[1:]))
    except MemoryError:
        sys.exit(OUT_OF_MEMORY_STATUS)
    except BrokenPipeError:  # The parent has died. A normal exit would flush stdout again, and report that.
        os._exit(1)
    except KeyboardInterrupt:  # A terminal sends Ctrl+C to the whole process group.
        sys.exit(1)
