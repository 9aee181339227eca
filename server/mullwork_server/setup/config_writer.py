"""Adding to the config file while keeping all that is in it, comments and encoding too."""

import os
import tempfile
import tomllib
from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from mullwork.core.types.errors import Refused
from mullwork.workspace import decode
from mullwork.workspace.decoding import bom, codec
from mullwork_server.config.file import MAX_CONFIG_BYTES, read_text

Tables = Mapping[str, Any]


def current_text(path: Path) -> str:
    try:
        return read_text(path, MAX_CONFIG_BYTES)
    except FileNotFoundError:
        return ""


def with_additions(text: str, additions: Tables) -> str:
    """The text with these keys and tables too. No key that is there already changes."""
    expected = _merged(tomllib.loads(text), additions)
    if expected == tomllib.loads(text):
        return text
    text = text if text.endswith("\n") or not text else f"{text}\n"
    # Appending leaves every byte in place, but cannot add to a table that was written inline.
    for edit in (_appended, _inserted):
        try:
            edited = edit(text, additions)
            if tomllib.loads(edited) == expected:
                return edited
        except (TOMLKitError, ValueError):
            continue
    raise Refused(f"The config's layout cannot be kept. Add this by hand:\n{_dumped(additions)}")


def save(path: Path, text: str) -> None:
    """Replace the file atomically, readable only by the user. A symlink stays a symlink."""
    path = path.resolve()
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        data = _encoded(text, path)
        handle, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
        try:
            with os.fdopen(handle, "wb") as stream:
                stream.write(data)
                stream.flush()
                os.fsync(stream.fileno())
            Path(name).replace(path)
        finally:
            Path(name).unlink(missing_ok=True)
    except OSError as error:
        raise Refused(f"{path} was not changed. It cannot be written: {error.strerror}.") from None


def _encoded(text: str, path: Path) -> bytes:
    if not path.exists():
        return text.encode()
    _, encoding, endings = decode(path.read_bytes(), str(path))
    text = text.replace("\n", endings.split(" ")[0])
    # A legacy encoding is only guessed at, and new text could change the next guess.
    return (bom(encoding) + text).encode(codec(encoding) if "utf" in encoding else "utf-8")


def _merged(old: Tables, additions: Tables) -> dict[str, Any]:
    merged = {**additions, **old}
    for key, value in additions.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            merged[key] = _merged(old[key], value)
    return merged


def _appended(text: str, additions: Tables) -> str:
    tables = {key: value for key, value in additions.items() if isinstance(value, dict)}
    plain = {key: value for key, value in additions.items() if key not in tables}
    # Plain keys must precede every table, and at the top they split no comment from its line.
    return "\n".join(filter(None, [_dumped(plain), text, _dumped(tables)]))


def _inserted(text: str, additions: Tables) -> str:
    document = tomlkit.parse(text)
    _insert(document, additions)
    return tomlkit.dumps(document)


def _insert(table: MutableMapping[str, Any], additions: Tables) -> None:
    for key, value in additions.items():
        if key not in table:
            table[key] = _item(value, inline=isinstance(table, InlineTable))
        elif isinstance(value, dict):
            _insert(table[key], value)


def _dumped(tables: Tables) -> str:
    return _inserted("", tables)


def _item(value: Any, inline: bool) -> Any:
    if isinstance(value, str) and "\\" in value and "'" not in value and value.isprintable():
        return tomlkit.string(value, literal=True)
    if not isinstance(value, dict):
        return value
    only_tables = bool(value) and all(isinstance(inner, dict) for inner in value.values())
    table = tomlkit.inline_table() if inline else tomlkit.table(is_super_table=only_tables)
    _insert(table, value)
    return table
