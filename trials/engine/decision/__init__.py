"""From a method's proposal to a decision: the next level, or a reason to stop."""
