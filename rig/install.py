"""Install the servers and tools that the tests and the demo run, and print their directory.

Everything comes from conda-forge, through micromamba, mamba or conda when one is on PATH and
through the py-rattler package otherwise.
"""

from __future__ import annotations

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

SETS = {
    "servers": [
        "etcd=3.4",
        "garage=2.2",
        "grpcurl",
        "kubernetes-client=1.34",
        "kubernetes-server=1.34",
        "postgresql=17",
        "rclone",
    ],
    "linters": ["buf", "mypy", "ruff", "shellcheck"],
}

SOLVE_AND_INSTALL = """
import asyncio, os, sys, rattler

async def main():
    virtual = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], sys.argv[2:], virtual_packages=virtual)
    await rattler.install(records, target_prefix=sys.argv[1], show_progress=False)

asyncio.run(main())
os._exit(0)  # rattler's threads can crash an interpreter that is shutting down
"""


def cache_directory() -> Path:
    """Not under the home directory: as root, PostgreSQL runs as a user who cannot enter that."""
    directory = Path(os.environ.get("STOWAGE_RIG_DIR", f"/var/tmp/stowage-rig-{os.getuid()}"))
    directory.mkdir(parents=True, exist_ok=True)
    if directory.lstat().st_uid != os.getuid():
        sys.exit(f"{directory} belongs to another user: set STOWAGE_RIG_DIR to one of your own")
    return directory


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=sys.stderr)


def install(prefix: Path, packages: list[str]) -> None:
    manager = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)
    if manager:
        channel = ["--override-channels", "--channel", "conda-forge"]
        run(manager, "create", "--yes", "--quiet", "--prefix", prefix, *channel, *packages)
        return
    venv = prefix.parent / "rattler"
    run(sys.executable, "-m", "venv", venv)
    run(venv / "bin/pip", "install", "--quiet", "--disable-pip-version-check", "py-rattler")
    run(venv / "bin/python", "-c", SOLVE_AND_INSTALL, prefix, *packages)


def main() -> None:
    name = sys.argv[1] if len(sys.argv) > 1 else "servers"
    if name not in SETS:
        sys.exit(f"usage: install.py [{'|'.join(SETS)}]")
    os.umask(0o022)
    cache = cache_directory()
    digest = hashlib.sha256(" ".join(SETS[name]).encode()).hexdigest()[:8]
    prefix = cache / f"{name}-{digest}"
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / "complete").exists():
            print(f"Installing {', '.join(SETS[name])} into {prefix}", file=sys.stderr)
            shutil.rmtree(prefix, ignore_errors=True)
            install(prefix, SETS[name])
            (prefix / "complete").touch()
    print(prefix / "bin")


if __name__ == "__main__":
    main()
