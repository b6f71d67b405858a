"""Spending a budget of time where the next minute pays most."""
