"""The wheel. Its one script is the binary, so an installer puts that on the PATH, and no Python runs with it."""

import stat
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipInfo

from packaging.version import Version
from wheel.wheelfile import WheelFile

from release import FILE_MODE, LICENSE, PROGRAM_MODE, SUMMARY, Release, checkout_text


def write_wheel(release: Release, folder: Path) -> Path:
    # Python spells cargo's 1.0.0-rc.1 as 1.0.0rc1.
    version = Version(release.version)
    name = f"toolbind-{version}"
    tag = f"py3-none-{release.platform.wheel_tag}"
    metadata = headers(
        {
            "Metadata-Version": "2.4",
            "Name": "toolbind",
            "Version": str(version),
            "Summary": SUMMARY,
            "License-Expression": LICENSE,
            "License-File": "LICENSE",
            "Description-Content-Type": "text/markdown",
        }
    )
    about_wheel = headers({"Wheel-Version": "1.0", "Generator": "toolbind", "Root-Is-Purelib": "false", "Tag": tag})
    files = {
        f"{name}.data/scripts/{release.binary_name}": (release.binary, PROGRAM_MODE),
        f"{name}.dist-info/licenses/LICENSE": (checkout_text("LICENSE"), FILE_MODE),
        f"{name}.dist-info/METADATA": (f"{metadata}\n{checkout_text('packaging/description.md')}", FILE_MODE),
        f"{name}.dist-info/WHEEL": (about_wheel, FILE_MODE),
    }
    path = folder / f"{name}-{tag}.whl"
    with WheelFile(path, "w") as wheel:
        for file, (content, mode) in files.items():
            entry = ZipInfo(file)
            entry.external_attr = (stat.S_IFREG | mode) << 16
            wheel.writestr(entry, content, ZIP_DEFLATED if release.compress else ZIP_STORED)
    return path


def headers(fields: dict[str, str]) -> str:
    return "".join(f"{name}: {value}\n" for name, value in fields.items())
