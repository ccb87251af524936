"""Scores of predictions against gold records."""
