"""`python -m search_or_label` is the command `search-or-label`."""

from search_or_label.commands.main import main

main()
