"""Scenarios: the true dose-response curves from which simulated responses are drawn."""
