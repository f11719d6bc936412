"""Arithmetic whose result for a row is the same, to the last bit, in any batch.

BLAS rounds differently for one row and for many, and a tail score magnifies the difference.
"""

import numpy as np

from helpers.arrays import FloatArray
from helpers.compiled import compiled


@compiled
def product(points: FloatArray, matrix: FloatArray) -> FloatArray:
    """Return ``points @ matrix``."""
    if points.shape[1] != matrix.shape[0]:
        raise ValueError("The points and the matrix do not fit together.")
    result = np.zeros((len(points), matrix.shape[1]))
    for row in range(len(points)):
        for inner in range(matrix.shape[0]):
            value = points[row, inner]
            if value != 0:
                for column in range(matrix.shape[1]):
                    result[row, column] += value * matrix[inner, column]
    return result
