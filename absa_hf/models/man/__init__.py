"""MAN, which rates a review and each of its categories, and learns from stars."""
