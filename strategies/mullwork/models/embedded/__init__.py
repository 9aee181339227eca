"""Small open models that run inside the process. They need the `local` extra."""
