"""Predictions to summary tables and pages."""
