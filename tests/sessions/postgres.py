"""A throwaway PostgreSQL cluster that listens on a unix socket in its own folder."""

import os
import secrets
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path


def find_programs():
    """The folder of initdb and pg_ctl, which Debian keeps off the PATH; None if there is none."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return Path(found).resolve().parent if found else None


@contextmanager
def cluster():
    """Yield a function that creates an empty database and returns its URL."""
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root

    def run(program, *args):
        command = [find_programs() / program, *args]
        subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

    def new_database(encoding="UTF8"):
        name = f"test_{secrets.token_hex(4)}"
        server = ["-h", folder, "-p", "5432", "-U", "test"]
        run("createdb", *server, "-E", encoding, "-T", "template0", name)
        return f"postgresql://test@/{name}?host={folder}&port=5432"

    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:
        if user:
            shutil.chown(folder, user)
        run("initdb", "-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "-N")
        options = f"-k {folder} -p 5432 -c listen_addresses=''"
        run("pg_ctl", "start", "-D", "data", "-o", options, "-l", "log")
        try:
            yield new_database
        finally:
            run("pg_ctl", "stop", "-D", "data", "-m", "immediate")
