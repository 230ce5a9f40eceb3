"""Stochastic approximation: Robbins–Monro and its descendants with a user-supplied gain."""
