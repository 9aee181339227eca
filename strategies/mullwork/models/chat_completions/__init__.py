"""The client for OpenAI's Chat Completions format, and for the many servers that imitate it."""
