"""Classifiers, their folds, their fusion and their evaluation."""
