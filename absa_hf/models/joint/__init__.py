"""The one-pass model, which finds terms, opinion words and categories, and judges them."""
