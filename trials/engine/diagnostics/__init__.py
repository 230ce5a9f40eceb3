"""Warnings about a trial, and the parts of the estimate that each one suppresses."""
