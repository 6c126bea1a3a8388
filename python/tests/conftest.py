"""Runs the binary, which is $SPARRING_BIN or else target/debug/sparring, in a fresh directory."""

import json
import os
import shlex
import signal
import socket
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("SPARRING_BIN", ROOT / "target/debug/sparring")).resolve()
TIMEOUT = 120


class Cli:
    """Every process has `directory` as its own, finds the package, and is gone after the test."""

    def __init__(self, directory):
        self.directory = directory
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("SPARRING_")}
        self.env["PYTHONPATH"] = os.pathsep.join([f"{ROOT}/python/src", f"{ROOT}/python/tests"])
        self.processes = []

    def spawn(self, *command, **env):
        """Starts any program, with more variables in its environment."""
        process = subprocess.Popen(
            [str(word) for word in command],
            cwd=self.directory,
            env=self.env | env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.processes.append(process)
        return process

    def start(self, *arguments, **env):
        """Starts `sparring`."""
        return self.spawn(BINARY, *arguments, **env)

    def wait(self, process, status=0):
        """Waits for a process, which must exit with that status, and gives what it printed."""
        stdout, stderr = process.communicate(timeout=TIMEOUT)
        assert process.returncode == status, stdout + stderr
        return subprocess.CompletedProcess(process.args, status, stdout, stderr)

    def run(self, *arguments, status=0, **env):
        return self.wait(self.start(*arguments, **env), status)

    def json(self, *arguments, **env):
        return json.loads(self.run(*arguments, "--json", **env).stdout)

    def script(self, source, name="bot.py"):
        """Writes a Python program, and gives the `exec:` argument that starts it."""
        path = self.directory / name
        path.write_text(textwrap.dedent(source))
        return "exec:" + shlex.join([sys.executable, str(path)])


@pytest.fixture
def cli(tmp_path):
    assert BINARY.is_file(), f"{BINARY} is missing: run `cargo build`, or set SPARRING_BIN"
    cli = Cli(tmp_path)
    yield cli
    for process in cli.processes:
        with process:
            process.kill()


@pytest.fixture
def here(cli, monkeypatch):
    """The same for the package's functions, which are called in this process."""
    monkeypatch.chdir(cli.directory)
    monkeypatch.setenv("SPARRING_BIN", str(BINARY))
    cli.env["SPARRING_BIN"] = str(BINARY)
    return cli.directory


@pytest.fixture
def address():
    """A free port on loopback, as HOST:PORT."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


def pytest_configure():
    # A shell's background job ignores SIGINT, and so would every Python that the tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)
