"""The operator's settings: the config file, and the variables that say where things are."""

from mullwork_server.config.loading import load_config, parse_config
from mullwork_server.config.servers import McpServer
from mullwork_server.config.tables import Config, Recipe

__all__ = ["Config", "McpServer", "Recipe", "load_config", "parse_config"]
