"""Small operations on text that every layer needs."""

UNSPACED = (
    "\u0e00-\u0eff"  # Thai and Lao
    "\u1000-\u109f"  # Myanmar
    "\u1780-\u17ff"  # Khmer
    "\u3040-\u9fff"  # kana, Bopomofo and Han
    "\uac00-\ud7af"  # Korean, which joins particles to its words
    "\U00020000-\U0003ffff"  # rarer Han
)
"""The writing systems that put no space between words, as ranges for a character class."""


def clip(text: str, limit: int) -> str:
    """Keep the start and the end of a long text."""
    if len(text) <= limit:
        return text
    head, tail = text[: limit * 3 // 4], text[len(text) - limit // 4 :]
    return f"{head}\n[… {len(text) - len(head) - len(tail):,} characters cut …]\n{tail}"


def one_line(text: str, limit: int = 100) -> str:
    line = " ".join(text[: limit * 20].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"
