"""Yan et al. 2008: what complete labels cost, and the policies that make them."""
