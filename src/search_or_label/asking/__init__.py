"""Which question pays next."""
