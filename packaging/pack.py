"""Packs a toolbind binary as two npm packages and a wheel. `scripts/pack` runs this with the libraries it needs."""

import argparse
import subprocess
import sys
from pathlib import Path

from npm_packages import write_npm_packages
from platforms import UnsupportedPlatform, platform_of
from python_wheel import write_wheel
from release import Release

# `scripts/release` goes on after this status, and fails after any other.
NOT_POSSIBLE_HERE = 3


def version_of(binary: Path) -> str:
    try:
        printed = subprocess.run([binary, "--version"], check=True, capture_output=True, text=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: can't run {binary}: {error}")
    match printed.split():
        case ["toolbind", version]:
            return version
    sys.exit(f"error: {binary} is not toolbind: its --version prints {printed[:80]!r}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/pack", description="Packs toolbind for npm and for Python.")
    parser.add_argument("--uncompressed", action="store_true", help="pack quickly, for tests of a large debug binary")
    parser.add_argument("binary", type=Path, help="a toolbind that runs on this machine")
    parser.add_argument("folder", type=Path, help="where the packages go")
    arguments = parser.parse_args()

    binary = arguments.binary.resolve()
    version = version_of(binary)
    try:
        platform = platform_of(binary)
    except UnsupportedPlatform as reason:
        print(f"error: there is no package for {binary}: {reason}", file=sys.stderr)
        sys.exit(NOT_POSSIBLE_HERE)

    release = Release(binary.read_bytes(), version, platform, compress=not arguments.uncompressed)
    folder = arguments.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    for file in [*write_npm_packages(release, folder), write_wheel(release, folder)]:
        print(file)


if __name__ == "__main__":
    main()
