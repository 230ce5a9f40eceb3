"""Accumulation of simulated runs, and the operating characteristics computed from them."""
