def download_results():
    """The files that the report reads from this stage."""
    return []
