"""The npm packages: `toolbind`, which is a launcher, and `@toolbind/OS-CPU`, which holds the binary."""

import gzip
import io
import json
import tarfile
from pathlib import Path

from platforms import CPUS, SYSTEMS
from release import FILE_MODE, LICENSE, PROGRAM_MODE, SUMMARY, Release, checkout_text


def write_npm_packages(release: Release, folder: Path) -> list[Path]:
    return [write_launcher(release, folder), write_binary(release, folder)]


def binary_package(os: str, cpu: str) -> str:
    return f"@toolbind/{os}-{cpu}"


def write_launcher(release: Release, folder: Path) -> Path:
    """Its files do not depend on the platform, so any machine's launcher serves for all."""
    manifest = {
        "name": "toolbind",
        "description": SUMMARY,
        "type": "module",
        "bin": {"toolbind": "toolbind.js"},
        "engines": {"node": ">=20"},
        "optionalDependencies": {binary_package(os, cpu): release.version for os in SYSTEMS for cpu in CPUS},
    }
    files = {
        "toolbind.js": (checkout_text("packaging/npm/toolbind.js").encode(), PROGRAM_MODE),
        "binary.js": (checkout_text("packaging/npm/binary.js").encode(), FILE_MODE),
        "relay.sh": (checkout_text("packaging/npm/relay.sh").encode(), FILE_MODE),
        "README.md": (checkout_text("packaging/description.md").encode(), FILE_MODE),
    }
    return write_package(release, folder, manifest, files)


def write_binary(release: Release, folder: Path) -> Path:
    os, cpu = release.platform.os, release.platform.cpu
    manifest = {
        "name": binary_package(os, cpu),
        "description": f"The toolbind binary for {os} on {cpu}",
        "os": [os],
        "cpu": [cpu],
    }
    if os == "linux":
        manifest["libc"] = ["glibc"]
    return write_package(release, folder, manifest, {f"bin/{release.binary_name}": (release.binary, PROGRAM_MODE)})


def write_package(
    release: Release, folder: Path, manifest: dict[str, object], files: dict[str, tuple[bytes, int]]
) -> Path:
    """Writes what `npm pack` would, but with modes that do not depend on the system, and with no times."""
    # Without preferUnplugged, Yarn leaves a package in a zip file, where neither the binary nor relay.sh can run.
    manifest = {**manifest, "version": release.version, "license": LICENSE, "preferUnplugged": True}
    files = {
        "package.json": (f"{json.dumps(manifest, indent=2)}\n".encode(), FILE_MODE),
        "LICENSE": (checkout_text("LICENSE").encode(), FILE_MODE),
        **files,
    }
    name = str(manifest["name"]).removeprefix("@").replace("/", "-")
    path = folder / f"{name}-{release.version}.tgz"
    with (
        gzip.GzipFile(path, "wb", compresslevel=9 if release.compress else 0, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w") as archive,
    ):
        for file, (content, mode) in files.items():
            entry = tarfile.TarInfo(f"package/{file}")
            entry.size, entry.mode = len(content), mode
            archive.addfile(entry, io.BytesIO(content))
    return path
