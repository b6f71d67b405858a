"""The command line: one module a subcommand, with `add_arguments(parser)` and `run(arguments)`.

Every module is imported to build `--help`, so each imports what is slow inside its `run`.
"""
