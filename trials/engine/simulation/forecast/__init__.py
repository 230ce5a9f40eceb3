"""Forecasts: the remainder of a live trial, simulated under its posterior."""
