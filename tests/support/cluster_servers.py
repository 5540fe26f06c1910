"""Redis and PostgreSQL on free loopback ports, and inspection of the processes that a test starts."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from support.serving import find_free_port, wait_until

POSTGRES_PROGRAMS = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)


@contextmanager
def run_process(*command, stop=signal.SIGTERM, **options):
    process = subprocess.Popen(command, start_new_session=True, **options)
    try:
        yield process
    finally:
        process.send_signal(stop)
        try:
            process.wait(60)
        finally:
            process.kill()


@contextmanager
def serve_redis(password):
    from redis import ConnectionError, Redis

    def is_responding():
        with suppress(ConnectionError), Redis.from_url(address) as client:
            return client.ping()

    port = find_free_port()
    address = f"redis://:{password}@127.0.0.1:{port}/0"
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "redis.conf").write_text(f'bind 127.0.0.1\nport {port}\nrequirepass {password}\nsave ""\n')
        with run_process("redis-server", "redis.conf", cwd=directory, stdout=subprocess.DEVNULL):
            wait_until(is_responding, 30)
            yield address


@contextmanager
def serve_postgres(password):
    port = find_free_port()
    with tempfile.TemporaryDirectory() as directory:
        options = {"cwd": directory, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            shutil.chown(directory, "postgres")
            options["user"] = "postgres"
        Path(directory, "password").write_text(password)
        Path(directory, "password").chmod(0o644)
        create = ["-D", "data", "-U", "hashgraph", "-A", "scram-sha-256", "--pwfile", "password", "-E", "UTF8", "-N"]
        subprocess.run([POSTGRES_PROGRAMS / "initdb", *create], check=True, **options)
        address_options = ["-h", "127.0.0.1", "-p", str(port)]
        with run_process(
            POSTGRES_PROGRAMS / "postgres", "-D", "data", "-k", "", *address_options, stop=signal.SIGINT, **options
        ):
            wait_until(
                lambda: subprocess.run([POSTGRES_PROGRAMS / "pg_isready", "-q", *address_options]).returncode == 0, 30
            )
            yield f"postgresql://hashgraph:{password}@127.0.0.1:{port}/postgres"


def get_process_tree(process):
    """Return the directories in /proc of `process` and its descendants."""
    tree = [Path("/proc", str(process.pid))]
    for member in tree:
        with suppress(OSError):
            tree += [Path("/proc", pid) for file in member.glob("task/*/children") for pid in file.read_text().split()]
    return tree


def get_command_lines(process):
    lines = []
    for member in get_process_tree(process):
        with suppress(OSError):
            lines.append((member / "cmdline").read_text())
    return lines


def get_listening_addresses(process):
    """Return the TCP addresses on which the tree of `process` listens, in the kernel's notation."""
    sockets = set()
    for descriptor in (file for member in get_process_tree(process) for file in member.glob("fd/*")):
        with suppress(OSError):
            sockets.add(str(descriptor.readlink()))
    rows = [line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines()[1:]]
    return {row[1].partition(":")[0] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets}
