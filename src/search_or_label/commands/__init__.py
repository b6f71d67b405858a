"""The command line: one module a subcommand, each with `execute(arguments)`."""
