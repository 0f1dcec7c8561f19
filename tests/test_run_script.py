"""The install step of run.py, with a fake pip in a temporary directory."""

import os
import subprocess

import pytest

import run

NO_DISTRIBUTION_ERROR = "ERROR: No matching distribution found for msgspec"


@pytest.mark.skipif(os.name == "nt", reason="the fake pip is a shell script")
@pytest.mark.parametrize(
    ("output", "expected_cause"),
    [
        (f"WARNING: Retrying after connection broken by NewConnectionError\n{NO_DISTRIBUTION_ERROR}", "network"),
        (f"connection broken by SSLError: CERTIFICATE_VERIFY_FAILED\n{NO_DISTRIBUTION_ERROR}", "TLS certificate"),
        (NO_DISTRIBUTION_ERROR, "no release of a required library"),
        ("ERROR: Failed building wheel for msgspec", "building it from source"),
        ("OSError: [Errno 28] No space left on device\nERROR: Failed building wheel for msgspec", "disk is full"),
        ("OSError: [Errno 13] Permission denied", "cannot write"),
        ("ERROR: something else", "see the error above"),
    ],
)
def test_a_pip_failure_is_shown_with_its_cause(output, expected_cause, tmp_path, monkeypatch):
    (fake_python := tmp_path / "python").write_text(f"#!/bin/sh\necho '{output}' >&2\nexit 1\n")
    fake_python.chmod(0o700)
    monkeypatch.setattr(run, "PYTHON", fake_python)
    monkeypatch.setattr(run, "INSTALL_RECORD", tmp_path / "record")
    monkeypatch.setattr(run, "create_environment", lambda: None)
    with pytest.raises(SystemExit) as raised:
        run.install_project(set())
    shown_output, _, cause = raised.value.code.rpartition("\n")
    assert shown_output == output and expected_cause in cause
    assert not (tmp_path / "record").exists()


@pytest.mark.parametrize(
    ("error", "expected_cause"),
    [
        (PermissionError(13, "Permission denied"), "cannot write"),
        (subprocess.CalledProcessError(1, "python", b"python: No module named ensurepip"), "python3-venv"),
    ],
)
def test_a_venv_failure_is_shown_with_its_cause(error, expected_cause, monkeypatch):
    def raise_error(*_, **__):
        raise error

    monkeypatch.setattr(run.venv, "create", raise_error)
    with pytest.raises(SystemExit, match=expected_cause):
        run.create_environment()


def test_transfer_installs_the_postgres_driver(monkeypatch):
    monkeypatch.setattr(run, "read_setting", lambda _: "")
    assert run.resolve_command(["transfer", "URL"]) == (["bot", "transfer", "URL"], {"postgres"})
