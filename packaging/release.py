"""What the npm packages and the wheel have in common."""

from dataclasses import dataclass
from pathlib import Path

from platforms import Platform

SUMMARY = "Typed clients and a code-mode gateway for MCP servers"
LICENSE = "MIT"
FILE_MODE = 0o644
PROGRAM_MODE = 0o755


@dataclass(frozen=True)
class Release:
    binary: bytes
    version: str
    platform: Platform
    compress: bool

    @property
    def binary_name(self) -> str:
        return "toolbind.exe" if self.platform.os == "win32" else "toolbind"


def checkout_text(path: str) -> str:
    """A file of the checkout, with Unix line ends even where git has written those of Windows."""
    return (Path(__file__).parent.parent / path).read_text(encoding="utf-8")
