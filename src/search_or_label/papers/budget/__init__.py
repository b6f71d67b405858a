"""What a budget of hours buys, with the papers' ways to spend it as baselines."""
