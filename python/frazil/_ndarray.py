"""`frazil.ndarray`: an annotation that gives an array's rank and element type."""

from types import GenericAlias


class ndarray:
    """``ndarray[2, np.double]`` has two axes, and ``ndarray[2, float, (3, 3)]`` also has that shape."""

    def __class_getitem__(cls, parameters: tuple[object, ...]) -> GenericAlias:
        if not isinstance(parameters, tuple) or len(parameters) not in (2, 3):
            raise TypeError("write frazil.ndarray[rank, dtype] or frazil.ndarray[rank, dtype, shape]")
        rank, _, *shape = parameters
        if not isinstance(rank, int) or rank < 1:
            raise TypeError(f"the rank of a frazil.ndarray is a positive integer, not {rank!r}")
        if shape and (not isinstance(shape[0], tuple) or len(shape[0]) != rank):
            raise TypeError(
                f"the shape of this frazil.ndarray is a tuple of {rank} lengths, not {shape[0]!r}"
            )
        return GenericAlias(cls, parameters)
