"""The estimator of a binary curve, which `adaptive`, `neyer` and `langlie` share."""
