"""Taking a user from nothing to working: what `init` and `doctor` do."""
