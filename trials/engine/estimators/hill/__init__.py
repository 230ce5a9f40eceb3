"""The four-parameter logistic (Hill) curve of a continuous response, for many runs at once.

`sample` sorts the readings, `pilot` locates the curve, `regression` fits it without the outliers
and with the weights of `noise`, and `posterior` integrates over its midpoint and spread. Positions
are on the normalized scale. Unlike elsewhere in the engine, the first axis indexes the runs, as
the rows are sorted and multiplied. No result depends on the order of the rows or on the other runs.
"""
