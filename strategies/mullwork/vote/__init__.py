"""Sample answers until one is safely ahead."""

from mullwork.vote.strategy import Vote

__all__ = ["Vote"]
