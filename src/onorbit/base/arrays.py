"""The type of the arrays that Python code passes about. Those of compiled code are in `block.py`."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
