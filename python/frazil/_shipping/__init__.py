"""`frazil profile` and `frazil build`.

A profile holds types, as `shapes`. `recording` writes one from a run, and `frazil._static` from the source
alone. A build turns the shapes back into objects (`stand_ins`), has the engine compile against those as it
would against a running program (`regions`), and packs the result (`executable`).
"""


class ShippingError(Exception):
    """Its text is for the user."""
