"""The default method: Robbins–Monro that estimates its own gain.

Every length in this package is on the normalized scale, in tenths of the range. Constants marked
"Error" or "Coverage" were chosen by simulation over many curves, targets and designs; the mark
names the column of benchmarks/accuracy.py that they affect.
"""
