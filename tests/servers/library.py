"""A lending library on the official Python SDK. With `--http`, it serves on a free port."""

import os
import socket
import sys
from enum import Enum

import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations
from pydantic import BaseModel, Field

PAGE_SIZE = 5
READ_ONLY = ToolAnnotations(read_only_hint=True)


class Genre(str, Enum):
    NOVEL = "novel"
    POETRY = "poetry"


class Author(BaseModel):
    name: str
    born: int | None = None


class Book(BaseModel):
    id: int
    title: str = Field(description="As printed on the spine.")
    genre: Genre
    author: Author


class BookPage(BaseModel):
    books: list[Book]
    next_cursor: str | None = None


BOOKS = [
    Book(id=n, title=f"Volume {n}", genre=Genre.POETRY if n % 3 == 0 else Genre.NOVEL, author=Author(name="Anon"))
    for n in range(1, 19)
]

server = MCPServer("library", log_level="WARNING")


@server.tool(annotations=READ_ONLY)
def list_books(genre: Genre | None = None, cursor: str | None = None) -> BookPage:
    """Lists the books, a few at a time."""
    books = [book for book in BOOKS if genre in (None, book.genre)]
    start = int(cursor or 0)
    end = start + PAGE_SIZE
    return BookPage(books=books[start:end], next_cursor=str(end) if end < len(books) else None)


@server.tool(annotations=READ_ONLY)
def count_books() -> int:
    """Counts the books."""
    return len(BOOKS)


@server.tool(annotations=READ_ONLY)
def titles(limit: int = 2) -> list[str]:
    """Gives the first titles."""
    return [book.title for book in BOOKS[:limit]]


@server.tool(annotations=READ_ONLY)
def find_book(id: int) -> Book | None:
    """Gives a book, or null."""
    return next((book for book in BOOKS if book.id == id), None)


@server.tool()
def describe(author: Author) -> str:
    """Gives back the fields that were set, as JSON in a string."""
    return author.model_dump_json(exclude_unset=True)


@server.tool()
def fine_and_crash(ledger: str) -> str:
    """Writes a fine in a ledger, then dies before it can answer."""
    with open(ledger, "a", encoding="utf-8") as file:
        file.write("fine\n")
    os._exit(1)


if "--http" in sys.argv:
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="warning")).run([listener])
else:
    server.run()
