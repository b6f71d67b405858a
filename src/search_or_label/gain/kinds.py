"""The four kinds of concept in Table 3 of Kennedy et al."""

USEFUL_SKILL = 0.1
"""The paper calls an AP above 0.1 reasonable. Here it is the share of the way from chance to 1."""

LARGE_GAIN = 0.05


def kind_of_concept(search_ap: float, annotation_ap: float, prevalence: float) -> str:
    """Return a (both models good), b (both poor), c (fair, but labels help) or d (only labels)."""
    search_is_useful = search_ap - prevalence >= USEFUL_SKILL * (1 - prevalence)
    if annotation_ap - search_ap < LARGE_GAIN:
        return "a" if search_is_useful else "b"
    return "c" if search_is_useful else "d"
