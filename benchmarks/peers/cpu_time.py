"""Timing calls side by side."""

import time


def least_seconds(*calls, repeats=3):
    """Each call's least CPU time, and each call's result. They take turns, so that a busy machine slows all alike."""
    seconds, results = [[] for _ in calls], [None] * len(calls)
    for _ in range(repeats):
        for index, call in enumerate(calls):
            start = time.process_time()
            results[index] = call()
            seconds[index].append(time.process_time() - start)
    return [min(own) for own in seconds], results
