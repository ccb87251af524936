"""Files to records, and splits of them."""
