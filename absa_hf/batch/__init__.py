"""File in, file out."""
