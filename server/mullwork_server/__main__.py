"""`python -m mullwork_server` is the `mullwork` command."""

from mullwork_server.cli import main

if __name__ == "__main__":
    main(prog_name="mullwork")
