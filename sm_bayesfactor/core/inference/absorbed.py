"""Fixed effects that were absorbed: the df that they use, and the leverage that they add."""

from collections.abc import Sequence

import numpy as np
import scipy

from sm_bayesfactor.core.inference.robust import Dependence
from sm_bayesfactor.core.inference.sandwich import Whitened
from sm_bayesfactor.core.numerics.arrays import Floats, Ints, floats

#: Rows times levels squared. Past this, so many levels have a leverage that a simple rule gives.
_MOST_WORK = 2e9


def _indicators(codes: Ints, values: Floats) -> "scipy.sparse.csr_array":
    return scipy.sparse.csr_array((values, (np.arange(len(codes)), codes)))


def _shared(first: Ints, second: Ints) -> int:
    """How many of two effects' columns are redundant: one for each connected set of levels."""
    size = int(first.max() + second.max()) + 2
    edges = (np.ones(len(first)), (first, second + first.max() + 1))
    graph = scipy.sparse.csr_matrix(edges, shape=(size, size))
    return int(scipy.sparse.csgraph.connected_components(graph, directed=False)[0])


def absorbed_rank(effects: Sequence[Ints]) -> int:
    """Exact for one or two effects. With more it may be too high, which is the safe side."""
    return sum(
        int(codes.max()) + 1 - max((_shared(earlier, codes) for earlier in effects[:i]), default=0)
        for i, codes in enumerate(effects)
    )


def _is_nested(codes: Ints, clusters: Ints) -> bool:
    owner = np.zeros(codes.max() + 1, dtype=int)
    owner[codes] = clusters
    return bool(np.array_equal(owner[codes], clusters))


def with_effects(
    fit: Whitened, effects: Sequence[Ints], weights: Floats, dependence: Dependence
) -> Whitened:
    """A demeaned fit, as if its effects had been columns.

    Effects that lie within the clusters change no cluster-robust test, so they need no columns.
    """
    nested = [
        c for c in effects if dependence.ways and all(_is_nested(c, way) for way in dependence.ways)
    ]
    crossed = [codes for codes in effects if not any(codes is own for own in nested)]
    if not crossed:
        return fit
    if len(weights) * sum(codes.max() + 1.0 for codes in crossed) ** 2 > _MOST_WORK:
        inside = [c for c in crossed if any(_is_nested(c, way) for way in dependence.ways)]
        shares = [
            weights / np.bincount(c, weights)[c]
            for c in crossed
            if not any(c is own for own in inside)
        ]
        room = np.prod([1 - share for share in shares], axis=0)
        return Whitened(fit.matrix, fit.residuals / np.sqrt(np.where(room > 1e-9, room, np.inf)))
    units = [
        _indicators(c, np.sqrt(weights / np.bincount(c, weights)[c])) for c in (*crossed, *nested)
    ]
    columns = np.hstack([unit.toarray() for unit in units[: len(crossed)]])
    for _ in range(1000 if len(nested) > 1 else 1):  # alternating projections
        before = columns
        for unit in units[len(crossed) :]:
            columns = columns - unit @ (unit.T @ columns)
        if np.abs(columns - before).max() < 1e-13:
            break
    left, singular, _ = np.linalg.svd(columns, full_matrices=False)
    return Whitened(fit.matrix, fit.residuals, floats(left[:, singular > 1e-7]))
