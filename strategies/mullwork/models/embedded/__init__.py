"""Small open models that Mullwork runs itself. They need the `local` extra."""
