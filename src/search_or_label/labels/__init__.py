"""People's and machines' answers: the store, the rule that settles them, and who errs."""
