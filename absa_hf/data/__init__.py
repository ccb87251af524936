"""Reading files and tables into records, and splitting those for training.

`reading.py` is the entry point for labelled data. It reads the formats of published datasets through `formats.py`,
and a user's table through `rows.py` (the cells), `table_layout.py` (what each column means) and `labelled_tables.py`.
"""
