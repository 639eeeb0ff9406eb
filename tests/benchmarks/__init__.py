"""Speed, memory and accuracy beside peers, in one run: `python -m tests.benchmarks`."""
