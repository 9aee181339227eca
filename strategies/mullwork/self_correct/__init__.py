"""Attempt, check, feed the failure back, and try again."""

from mullwork.self_correct.strategy import Exemplar, SelfCorrect

__all__ = ["Exemplar", "SelfCorrect"]
