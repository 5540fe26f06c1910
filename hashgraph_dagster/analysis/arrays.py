"""Names for the kinds of array that pass through here."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Features = NDArray[np.float32]  # a row for each case
Integers = NDArray[np.integer]
