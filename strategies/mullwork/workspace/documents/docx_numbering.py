"""The numbers of a Word document's clauses and lists, which the file does not store."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


def value_of(parent: Any, path: str, attribute: str = "val", absent: str = "") -> str:
    """An attribute of the element at `path`, in whichever namespace."""
    if (node := parent.find(path)) is None:
        return absent
    return next((str(v) for key, v in node.items() if key.endswith(f"}}{attribute}")), "")


class Numbering:
    """Counts the paragraphs as they are shown to it."""

    def __init__(self, numbering: Sequence[Any], styles: Sequence[Any]) -> None:
        self._styles = _by(styles, "style", "styleId")
        self._lists = _by(numbering, "num", "numId")
        self._kinds = _by(numbering, "abstractNum", "abstractNumId")
        self._counts = defaultdict[str, dict[int, int]](dict)
        self._begun: set[str] = set()

    def label(self, paragraph: Any) -> str:
        """Such as "4.2 " or "(b) ". Empty if the paragraph is in no list."""
        list_id = self._setting(paragraph, "numId")
        if list_id not in self._lists:
            return ""
        kind = value_of(self._lists[list_id], "{*}abstractNumId")
        levels = _by([self._kinds[kind]] if kind in self._kinds else [], "lvl", "ilvl")
        levels |= _by(self._lists[list_id].findall("{*}lvlOverride"), "lvl", "ilvl")
        depth = int(self._setting(paragraph, "ilvl") or 0)
        if (level := levels.get(str(depth))) is None or value_of(level, "{*}numFmt") == "bullet":
            return "  " * min(depth, 9) + "- "
        counts = self._advance(list_id, kind, depth, _start(level))

        def written(place: re.Match[str]) -> str:
            at = int(place[1]) - 1
            outer = levels.get(str(at), level)
            return _written(counts.setdefault(at, _start(outer)), value_of(outer, "{*}numFmt"))

        return (re.sub(r"%([1-9])", written, value_of(level, "{*}lvlText")) + " ").lstrip()

    def _advance(self, list_id: str, kind: str, depth: int, start: int) -> dict[int, int]:
        """Lists of one kind share their count, unless one says where it starts."""
        counts = self._counts[kind]
        if list_id not in self._begun:
            self._begun.add(list_id)
            for at, override in _by([self._lists[list_id]], "lvlOverride", "ilvl").items():
                if restart := value_of(override, "{*}startOverride"):
                    counts[int(at)] = int(restart) - 1
        count = counts.get(depth, start - 1) + 1
        self._counts[kind] = {at: n for at, n in counts.items() if at < depth} | {depth: count}
        return self._counts[kind]

    def _setting(self, paragraph: Any, name: str) -> str:
        """The paragraph's own, or else that of its style or of one that this is based on."""
        path = f"{{*}}pPr/{{*}}numPr/{{*}}{name}"
        found, style = value_of(paragraph, path), value_of(paragraph, "{*}pPr/{*}pStyle")
        for _ in range(10):
            if found or style not in self._styles:
                break
            holder = self._styles[style]
            found, style = value_of(holder, path), value_of(holder, "{*}basedOn")
        return found


def _by(parents: Sequence[Any], name: str, attribute: str) -> dict[str, Any]:
    nodes = (node for parent in parents for node in parent.iterfind(f"{{*}}{name}"))
    return {value_of(node, ".", attribute): node for node in nodes}


def _start(level: Any) -> int:
    return int(value_of(level, "{*}start") or 0)


def _written(number: int, style: str) -> str:
    text = f"{number:02}" if style == "decimalZero" else "" if style == "none" else str(number)
    if style.endswith("Letter") and 0 < number < 1_000:
        text = chr(ord("a") + (number - 1) % 26) * ((number - 1) // 26 + 1)
    elif style.endswith("Roman") and 0 < number < 4_000:
        text = ""
        for letters, worth in _ROMAN.items():
            times, number = divmod(number, worth)
            text += letters * times
    return text.upper() if style.startswith("upper") else text
