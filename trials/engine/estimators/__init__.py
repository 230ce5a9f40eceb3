"""Estimators of the root that do not depend on the method that chose the levels."""
