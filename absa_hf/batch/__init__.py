"""Batch jobs: predicting every row of a file or a dataset, and writing the results to a file."""
