"""Bounded-size summaries of the observations, which the experiment keeps for every method."""
