"""Settings for spending a budget of labelling time."""

from search_or_label.study.config.base import Section


class BudgetSettings(Section):
    """How spending a budget is simulated."""
