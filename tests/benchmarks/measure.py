"""Timing, memory and one line of output."""

import time
import tracemalloc


def best_times(*calls, repeats=5):
    """The best time of each call. They take turns, so that a busy machine slows all alike."""
    best = [float("inf")] * len(calls)
    for _ in range(repeats):
        for position, call in enumerate(calls):
            start = time.perf_counter()
            call()
            best[position] = min(best[position], time.perf_counter() - start)
    return best


def peak_megabytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def report(what, value, *, at_least=None, at_most=None):
    target = ""
    if at_least is not None:
        target = f"target >= {at_least}: {'met' if value >= at_least else 'MISSED'}"
    if at_most is not None:
        target = f"target <= {at_most}: {'met' if value <= at_most else 'MISSED'}"
    print(f"{what:<68}{value:>10.3g}  {target}", flush=True)
