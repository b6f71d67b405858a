"""A study's folder: reading it, the tags that follow from it, and exporting them."""
