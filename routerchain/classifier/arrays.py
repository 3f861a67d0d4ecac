"""Array types, and two operations on vectors."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Bools = NDArray[np.bool_]
Ints = NDArray[np.int64]


def unit(vectors: Floats) -> Floats:
    """Scale the last axis to length one. A zero vector stays zero."""
    lengths = np.sqrt(np.vecdot(vectors, vectors))[..., np.newaxis]
    scaled: Floats = vectors / np.maximum(lengths, 1e-12)
    return scaled


def dots(rows: Floats, vector: Floats) -> Floats:
    """`rows @ vector`, kept from BLAS's threads, which on a busy machine make it far slower."""
    products: Floats = np.vecdot(rows, vector)
    return products
