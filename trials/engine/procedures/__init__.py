"""What differs by objective in taking runs through a step. `Experiment` selects one procedure."""
