"""Retrieve passages from the files, and answer from them with citations."""

from mullwork.rag.strategy import Rag

__all__ = ["Rag"]
