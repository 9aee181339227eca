"""Reasoning strategies that run against a check and a budget."""
