"""Dose-response curves, and the posterior over binary curves. Independent of `Design`."""
