"""Spending the least that gets a pass: which model makes each attempt, and whether it repairs."""
