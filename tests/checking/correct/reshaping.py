"""An array whose shape is changed in place."""

import numpy as np

flat = np.zeros(6)
flat.shape = (2, 3)
print(flat + np.ones(3))
