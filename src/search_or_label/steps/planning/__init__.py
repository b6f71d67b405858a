"""Checking the user's inputs and writing the plan, before any job runs."""
