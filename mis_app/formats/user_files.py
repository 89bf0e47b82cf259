"""Open a file that a user brings, and name the one that they take away."""

import lzma
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile

from mis_app.errors import InputError

MAX_FILE_BYTES = 256 * 2**20
ZIP_DAMAGE = (BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError)
"""What reading a zip raises, besides OSError. RuntimeError is for a password or unknown packing."""
_MAX_NAME_BYTES = 120
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|$)", re.I)
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
# A longer run, or one within a value, is a hole that a failed copy left.
_PADDING = re.compile(r'\x00(?<!\x00\x00)\x00{0,255}(?=[\n\t;"])')
# Rows of numbers drown the few names, and padding with NULs makes text look binary.
_NOT_WORDS = re.compile(rb"[\0,;\t ](?:[\d.,;\t -]{12,}|\0{6,})")
_NOT_TEXT = "is damaged, or is not text or an xlsx workbook. Export it as CSV or as UTF-8 text."


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put the name of a file, or of a part of one, before any complaint about its content."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{source}: {error}") from error


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            check_size(path.stat().st_size)
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot be opened: {error.strerror}. Check the path.") from error
    check_size(len(data))
    return data


def check_size(size_bytes: int) -> None:
    if size_bytes > MAX_FILE_BYTES:
        raise InputError(f"holds more than {MAX_FILE_BYTES >> 20} MB. Split it into smaller files.")


def guess_encoding(data: bytes) -> str:
    from chardet import EncodingEra, detect

    guess = detect(
        _NOT_WORDS.sub(b"", data),
        encoding_era=EncodingEra.MODERN_WEB,
        max_bytes=MAX_FILE_BYTES,
        prefer_superset=True,
    )
    if not guess["encoding"]:
        raise InputError(_NOT_TEXT)
    return guess["encoding"]


def decode(data: bytes, encoding: str | None = None) -> str:
    """Real files have corrupt bytes in fields that do not matter, so those are replaced."""
    try:
        return data.decode(encoding or guess_encoding(data), "replace")
    except (LookupError, ValueError) as error:
        raise InputError(
            f"cannot be read as {encoding!r}. Name an encoding such as gbk, big5 or cp1252."
        ) from error


def plain_text(text: str) -> str:
    """Text with one kind of line end, and without the padding that some programs leave."""
    text = text.lstrip("\ufeff").rstrip("\x00\x1a").replace("\r\n", "\n").replace("\r", "\n")
    if "\x00" in text:
        if "\x00\x00" in (text := _PADDING.sub("", text)):
            raise InputError(_NOT_TEXT)
        text = text.replace("\x00", "\ufffd")
    if not text.strip():
        raise InputError("is empty.")
    return text


def one_line(text: str) -> str:
    """A name that cannot break the line, cell or attribute that it is written into."""
    return (text if text.isprintable() else _CONTROL_CHARACTERS.sub(" ", text)).strip()


def safe_file_name(text: str) -> str:
    """One part of a path, legal on Windows, macOS and Linux, as close to `text` as can be."""
    name = re.sub(r'[<>:"/\\|?*]', "_", one_line(text))
    name = name.encode()[:_MAX_NAME_BYTES].decode(errors="ignore").strip(". ")
    return f"_{name}" if _WINDOWS_DEVICE.match(name) else name or "unnamed"
