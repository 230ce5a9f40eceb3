"""Speed and accuracy benchmarks. Run one from the repository root: python -m benchmarks.step"""
