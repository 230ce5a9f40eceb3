"""The description of a trial, its validation, and the form in which methods read it."""
