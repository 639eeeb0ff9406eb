"""Small phrases that messages and notes share."""

from collections.abc import Iterable

import numpy as np

from sm_bayesfactor.core.numerics.arrays import Numbers


def listing(items: Iterable[object], most: int = 8) -> str:
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def dropped_note(count: Numbers) -> tuple[str, ...]:
    total = np.sum(count)
    return (f"Observations dropped for a missing value: {total:.0f}.",) if total else ()
