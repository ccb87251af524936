"""Summarising predictions as tables and as a page.

A `Report` (`summary`) reads the records (`predictions`) and counts them in one pass (`tally`). From the counts come
each review's sentiment on each topic (`mentions`) and its group, date and stars (`columns`). `tables` computes the
DataFrames from those two, and `page` draws them.
"""
