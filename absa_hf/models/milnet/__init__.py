"""MILNET, which gives each segment of a review a polarity, and learns from overall stars."""
