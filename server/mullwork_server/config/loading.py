"""Reading the config file. No error quotes a value, since any of them may be a key."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mullwork.core.types.errors import Refused, unknown_name
from mullwork.core.types.validation import validate
from mullwork.workspace import decode
from mullwork_server.config.places import config_path, setting
from mullwork_server.config.tables import Config

MAX_CONFIG_BYTES = 10_000_000
_TOP_KEYS = ("default_model", "show", "hide", "mcp_servers_file")
_HINTS = {
    r"^\s*```": "Remove the lines with ``` that came with the example.",
    r"[“”‘’]": "Use straight quotes.",
    r'"[^"]*\\': "Put text with backslashes, such as a Windows path, in 'single quotes'.",
    r"[\xa0\u200b\ufeff]": "The line has an invisible character. Type it again.",
    r"^\s*[\w.-]+\s*=\s*(True|False)\s*$": "Write true and false in lower case.",
    r"""^\s*[\w.-]+\s*=\s*(?!true|false)[A-Za-z~/.]""": 'Put text in "quotes".',
    r"""^\s*(\{|"?[\w-]+"?:)""": "The file is TOML, not JSON or YAML: write key = value.",
}


def load_config() -> Config:
    """The file that MULLWORK_CONFIG names, or else the user's own if there is one."""
    path = config_path()
    try:
        text = read_text(path, MAX_CONFIG_BYTES)
    except FileNotFoundError:
        if setting("MULLWORK_CONFIG"):
            raise Refused(
                f"MULLWORK_CONFIG names {path}, which does not exist. Correct the variable, or "
                "run `mullwork init` to create the file."
            ) from None
        text = ""
    return parse_config(text, path)


def parse_config(text: str, path: Path) -> Config:
    """Raises Refused, naming the file and the key or line."""
    try:
        values = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise Refused(f"{path} is not valid TOML: {error}.{_hint(text, str(error))}") from None
    except RecursionError:
        raise Refused(f"{path} nests too deeply to be read.") from None
    if "path" in values:
        keys = Config.model_fields.keys() - {"path"}
        raise Refused(f"{path}: {unknown_name('key', 'path', keys)}")
    try:
        return validate(Config, {**values, "path": path}, str(path), "key")
    except Refused as refusal:
        raise Refused(f"{refusal}{_misplaced(values, str(refusal))}") from None


def read_text(path: Path, most_bytes: int) -> str:
    """A settings file in any usual encoding. Raises FileNotFoundError, or else Refused."""
    try:
        with path.open("rb") as stream:
            data = stream.read(most_bytes + 1)
    except FileNotFoundError:
        raise
    except OSError as error:
        raise Refused(f"{path} cannot be read: {error.strerror}.") from None
    if len(data) > most_bytes:
        raise Refused(f"{path} is over {most_bytes:,} bytes, which is too big for settings.")
    # Some DOS and Windows tools end a file with Ctrl-Z.
    return decode(data, str(path)).text.removesuffix("\x1a")


def _hint(text: str, error: str) -> str:
    at = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(at[1]) - 1 if at else -1][:1_000]
    return next((f" {hint}" for sign, hint in _HINTS.items() if re.search(sign, line)), "")


def _misplaced(values: Mapping[str, Any], refusal: str) -> str:
    """TOML gives a key to the table above it, however many blank lines come between."""
    for key in _TOP_KEYS:
        if key not in values and f"Unknown key {key!r}" in refusal:
            return f" Move `{key}` to the top of the file, above the first [table]."
    return ""
