"""The scripts in which a space does not mark where a word ends."""

UNSPACED = (
    "\u0e00-\u0eff"  # Thai and Lao
    "\u1000-\u109f"  # Myanmar
    "\u1780-\u17ff"  # Khmer
    "\u3040-\u9fff"  # kana, Bopomofo and Han
    "\uac00-\ud7af"  # Korean, which joins particles to its words
    "\U00020000-\U0003ffff"  # rarer Han
)
"""Ranges for a character class."""
