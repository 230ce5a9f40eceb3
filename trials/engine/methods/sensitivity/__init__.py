"""Sensitivity tests and staircases for binary responses."""
