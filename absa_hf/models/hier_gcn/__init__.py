"""Hier-GCN, which finds and judges a fixed set of categories."""
