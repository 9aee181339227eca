"""The Responses API, translated from and to the shapes of Chat Completions."""
