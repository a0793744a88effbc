"""Reads from a binary which systems can run it, so that no package claims more than that."""

from dataclasses import dataclass
from pathlib import Path

from elftools.elf.elffile import ELFFile
from macholib import mach_o
from macholib.MachO import MachO
from pefile import MACHINE_TYPE, PE

SYSTEMS = ("darwin", "linux", "win32")
CPUS = ("arm64", "x64")

# A manylinux wheel may count on these libraries, which come with glibc and GCC.
MANYLINUX_LIBRARIES = {
    "ld-linux-aarch64.so.1",
    "ld-linux-x86-64.so.2",
    "libc.so.6",
    "libdl.so.2",
    "libgcc_s.so.1",
    "libm.so.6",
    "libpthread.so.0",
    "librt.so.1",
    "libutil.so.1",
}
# Rust supports no older glibc.
OLDEST_GLIBC = (2, 17)
# Features of glibc's loader that a binary asks for by name, and the release that first had each.
GLIBC_FEATURES = {"ABI_DT_RELR": (2, 36)}


class UnsupportedPlatform(Exception):
    pass


@dataclass(frozen=True)
class Platform:
    """`os` and `cpu` have Node's names."""

    os: str
    cpu: str
    wheel_tag: str


def platform_of(binary: Path) -> Platform:
    with binary.open("rb") as file:
        magic = file.read(4)
        if magic == b"\x7fELF":
            return linux(ELFFile(file))
    if magic == b"\xcf\xfa\xed\xfe":
        return macos(MachO(str(binary), allow_unknown_load_commands=True))
    if magic.startswith(b"MZ"):
        return windows(PE(data=binary.read_bytes(), fast_load=True))
    raise UnsupportedPlatform("it is not a program for one processor under Linux, macOS or Windows")


def linux(elf: ELFFile) -> Platform:
    cpu, tag = processor(elf["e_machine"], {"EM_X86_64": ("x64", "x86_64"), "EM_AARCH64": ("arm64", "aarch64")})
    libraries = {entry.needed for table in elf.iter_sections("SHT_DYNAMIC") for entry in table.iter_tags("DT_NEEDED")}
    if "libc.so.6" not in libraries:
        raise UnsupportedPlatform("it does not use glibc")
    if others := libraries - MANYLINUX_LIBRARIES:
        raise UnsupportedPlatform(f"it needs {', '.join(sorted(others))}, which not every Linux has")
    needed = [
        glibc_release(version.name.removeprefix("GLIBC_"))
        for table in elf.iter_sections("SHT_GNU_verneed")
        for _library, versions in table.iter_versions()
        for version in versions
        if version.name.startswith("GLIBC_")
    ]
    major, minor = max([OLDEST_GLIBC, *needed])
    return Platform("linux", cpu, f"manylinux_{major}_{minor}_{tag}")


def glibc_release(version: str) -> tuple[int, int]:
    if version in GLIBC_FEATURES:
        return GLIBC_FEATURES[version]
    if not version[0].isdigit():
        raise UnsupportedPlatform(f"it needs GLIBC_{version}, which names no known release of glibc")
    major, minor, *_patch = version.split(".")
    return int(major), int(minor)


def macos(program: MachO) -> Platform:
    [image] = program.headers
    name = mach_o.CPU_TYPE_NAMES.get(image.header.cputype)
    cpu, tag = processor(name, {"x86_64": ("x64", "x86_64"), "ARM64": ("arm64", "arm64")})
    for load, command, _data in image.commands:
        if load.cmd in (mach_o.LC_BUILD_VERSION, mach_o.LC_VERSION_MIN_MACOSX):
            oldest = command.minos if load.cmd == mach_o.LC_BUILD_VERSION else command.version
            major, minor = oldest >> 16, (oldest >> 8) & 0xFF
            # From macOS 11 on, installers match only tags whose minor version is 0.
            if major >= 11 and minor > 0:
                major, minor = major + 1, 0
            return Platform("darwin", cpu, f"macosx_{major}_{minor}_{tag}")
    raise UnsupportedPlatform("it does not say which macOS it needs")


def windows(program: PE) -> Platform:
    known = {"IMAGE_FILE_MACHINE_AMD64": ("x64", "amd64"), "IMAGE_FILE_MACHINE_ARM64": ("arm64", "arm64")}
    cpu, tag = processor(MACHINE_TYPE.get(program.FILE_HEADER.Machine), known)
    return Platform("win32", cpu, f"win_{tag}")


def processor(name: str | None, known: dict[str, tuple[str, str]]) -> tuple[str, str]:
    """Node's name for a processor, and the name in a wheel's tag."""
    if name not in known:
        raise UnsupportedPlatform(f"its processor is {name}, and not x64 or arm64")
    return known[name]
