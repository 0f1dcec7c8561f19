"""Install Jubyo into its own .venv, then run it.

python run.py                   the bot if DISCORD_TOKEN is set, or else the demo
python run.py test [...]        the tests; further arguments go to pytest
python run.py benchmarks [...]  the benchmarks
python run.py ...               any other jubyo command; see --help
"""

# This file uses only syntax that old Python versions can parse, so that they reach the version check.
import hashlib
import os
import re
import signal
import subprocess
import sys
import venv
from pathlib import Path

if sys.version_info < (3, 15):
    sys.exit(f"Jubyo needs Python 3.15 or later, and this is Python {sys.version.split()[0]}.")

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
INSTALL_RECORD = VENV / "jubyo-installed"
"""The fingerprint and extras of the last install. It is absent while an install is in progress."""

DEMO_NOTICE = """\
No DISCORD_TOKEN is set, so this is the demo. To go live, copy .env.example to .env,
put your bot's token in it (README.md says how to get one), and run this again.
DISCORD_TOKEN が未設定のため、デモを起動します。Discord で使うには、.env.example を .env にコピーして
Bot のトークンを記入し（取得方法は README.md を参照）、もう一度実行してください。
"""

INSTALL_FAILURE_CAUSES = (
    (r"No space left|not enough space|Disk quota exceeded", "the disk is full"),
    (r"Permission denied|Access is denied|Read-only file system", "this user cannot write to a file that it needs"),
    (r"WinError 32\b", "another process is using .venv; stop every copy of Jubyo"),
    (
        r"No module named .?ensurepip",
        "this Python lacks ensurepip; on Debian and Ubuntu, install the python3-venv package",
    ),
    (
        r"CERTIFICATE_VERIFY_FAILED|ssl-verification-failed",
        "the package index's TLS certificate cannot be verified; check the clock and proxy",
    ),
    (
        r"Failed (building|to build)|metadata-generation-failed|Getting requirements to build wheel did not",
        "a library has no wheel for this platform and Python version, and building it from source failed",
    ),
    (
        r"connection broken by|connection-failed|connection-timeout|incomplete-download|timed out",
        "the package index cannot be reached; check the network connection",
    ),
    (
        r"No matching distribution|ResolutionImpossible|requires a different Python",
        "the package index has no release of a required library for this platform and Python version",
    ),
)
"""Patterns in the output of venv or pip, and their causes. The first match wins, since one cause leads to others."""


def read_setting(name: str) -> str:
    """Return setting `name` from the environment, or else from .env. No library is installed yet to do this."""
    if name in os.environ:
        return os.environ[name].strip()
    dotenv = ROOT / ".env"
    text = dotenv.read_text(encoding="utf-8-sig", errors="replace") if dotenv.is_file() else ""
    values: list[str] = re.findall(rf"(?im)^[ \t]*(?:export[ \t]+)?{name}[ \t]*=[ \t]*['\"]?([^\s'\"#]*)", text)
    return values[-1] if values else ""


def resolve_command(arguments: list[str]) -> tuple[list[str], set[str]]:
    """Return the module to run followed by its arguments, and the extras that it requires."""
    urls = (read_setting("DATABASE_URL"), read_setting("JUBYO_TEST_POSTGRES"))
    uses_postgres = arguments[:1] == ["transfer"] or any(url.startswith("postgres") for url in urls)
    extras = {"postgres"} if uses_postgres else set()
    if arguments[:1] == ["test"]:
        return ["pytest", *arguments[1:]], extras | {"demo", "dev"}
    if arguments[:1] == ["benchmarks"]:
        return arguments, extras
    if arguments[:1] == ["demo"]:
        extras.add("demo")
    return ["bot", *arguments], extras


def compute_fingerprint() -> str:
    """Hash the inputs of an install. ROOT is one, because moving the directory breaks an editable install."""
    files = [(ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt")]
    return hashlib.sha256(repr([str(ROOT), sys.version_info[:2], files]).encode()).hexdigest()


def describe_install_failure(output: str) -> str:
    """Return the `output` of a failed install, followed by its cause if that is recognized."""
    causes = (cause for pattern, cause in INSTALL_FAILURE_CAUSES if re.search(pattern, output))
    return f"{output.strip()}\nThe install failed: {next(causes, 'see the error above')}."


def create_environment() -> None:
    try:
        venv.create(VENV, clear=True, symlinks=os.name != "nt", with_pip=True)
    except OSError as error:
        sys.exit(describe_install_failure(f"Could not create {VENV}: {error}"))
    except subprocess.CalledProcessError as error:
        sys.exit(describe_install_failure(error.output.decode(errors="replace")))


def install_project(extras: set[str]) -> None:
    """Install the project with `extras` into .venv, unless the last install is current and includes them."""
    install_record = (
        INSTALL_RECORD.read_text(encoding="ascii").split() if INSTALL_RECORD.is_file() and PYTHON.exists() else []
    )
    fingerprint = compute_fingerprint()
    is_reusable = install_record[:1] == [fingerprint]
    if is_reusable and extras <= set(install_record):
        return

    print("Installing into .venv; this takes a minute. / .venv にインストールしています。", file=sys.stderr)
    INSTALL_RECORD.unlink(missing_ok=True)
    if is_reusable:
        extras = extras | set(install_record[1:])
    else:
        create_environment()
    project = f".[{','.join(sorted(extras))}]" if extras else "."
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    process = subprocess.run(
        [*pip, "--constraint", "constraints.txt", "--editable", project],
        stdout=sys.stderr,
        stderr=subprocess.PIPE,
        errors="replace",
        check=False,
    )
    if process.returncode:
        sys.exit(describe_install_failure(process.stderr))
    INSTALL_RECORD.write_text(" ".join([fingerprint, *sorted(extras)]), encoding="ascii")


def exec_module(module_arguments: list[str]) -> None:
    """Replace this process with `python -m` in .venv."""
    command = [str(PYTHON), "-m", *module_arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)  # noqa: S606
    # Windows cannot replace a process. Its console sends Ctrl-C to the child too, so wait for the child to exit.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call(command))


def main(arguments: list[str]) -> None:
    os.chdir(ROOT)
    if not arguments and not read_setting("DISCORD_TOKEN"):
        print(DEMO_NOTICE, file=sys.stderr)
        arguments = ["demo"]
    module_arguments, extras = resolve_command(arguments)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Raises KeyboardInterrupt, which also stops pip.
    try:
        install_project(extras)
    except KeyboardInterrupt:
        sys.exit("The install was interrupted. It restarts on the next run.")
    exec_module(module_arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
