"""Stored runs: one set of tables and queries, on SQLite or PostgreSQL."""
