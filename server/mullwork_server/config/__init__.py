"""The operator's settings: the config file, and the variables that say where things are."""

from mullwork.bridge.settings import McpServer
from mullwork_server.config.file import Config, Recipe, load_config, parse_config

__all__ = ["Config", "McpServer", "Recipe", "load_config", "parse_config"]
