"""What training and inference must agree on."""

CHANNELS = ("jaw", "teeth")
"""The outputs of the locator and of SASeg. They overlap: the jaw is the solid bone with the roots that stand in it."""

HU_PER_UNIT = 1000
"""The networks of the mandible and bone jobs see Hounsfield units divided by this."""

VIEWS = {1: (0,), 5: (0, -1, 1, -3, 3)}
"""By their number: the slices that SASeg sees, counted from the one that it outlines."""

PRIOR_FILE = "prior.nrrd"
