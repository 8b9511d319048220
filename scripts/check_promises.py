"""Check that what a release stored, and what it offered to programs, still holds today.

    ./run python scripts/check_promises.py 54ad818

The release's own code makes a store on SQLite and on Postgres, and describes its surface. Today's
code then has to open both stores and to offer all of that surface. Exits with 1 if it does not.
"""

import argparse
import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from promises.comparing import lost

from citewell.settings import Settings

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from standins.postgres import Postgres, programs  # noqa: E402


def step(name: str, tree: Path, folder: Path, database: str) -> bool:
    """Run a file of `promises` with the code and the stand-ins of `tree`."""
    own = {*Settings.names(), *(n for n in os.environ if n.startswith("CITEWELL_"))}
    env = {n: value for n, value in os.environ.items() if n not in own - {"CITEWELL_CACHE"}}
    env |= {"CITEWELL_HOME": str(folder / "home"), "XDG_CONFIG_HOME": str(folder / "config")}
    env |= {"CITEWELL_DATABASE_URL": database} if database else {}
    env["PYTHONPATH"] = os.pathsep.join(str(tree / part) for part in ("src", "tests"))
    command = [sys.executable, ROOT / "scripts" / "promises" / f"{name}.py", tree]
    return subprocess.run(command, env=env, cwd=folder).returncode == 0


def holds(release: Path, folder: Path, database: str) -> bool:
    folder.mkdir()
    return step("making", release, folder, database) and step("opening", ROOT, folder, database)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("release", help="a commit or a tag")
    name = parser.parse_args().release
    if programs() is None:
        parser.error("Postgres is not installed. Install it, so that initdb is on the PATH.")
    archive = subprocess.run(["git", "archive", "--", name], cwd=ROOT, capture_output=True)
    if archive.returncode:
        parser.error(f"{name} cannot be unpacked: {archive.stderr.decode().strip()}")
    with tempfile.TemporaryDirectory() as temporary, Postgres() as postgres:
        release = Path(temporary) / "release"
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(release)
        stores = {
            release.with_name("SQLite"): "",
            release.with_name("Postgres"): postgres.database(),
        }
        with ThreadPoolExecutor() as pool:
            if not all([*pool.map(holds, [release] * 2, stores, stores.values())]):
                sys.exit(f"What {name} stored does not hold.")
        then, now = (
            json.loads((release.with_name("SQLite") / f"{when}.json").read_text("utf-8"))
            for when in ("then", "now")
        )
    if missing := list(lost(then, now)):
        sys.exit("\n".join([f"What {name} offered does not hold:", *missing]))
    print(f"Both promises to {name} hold.")


if __name__ == "__main__":
    main()
