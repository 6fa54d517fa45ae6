"""Built-ins written in Python, which the compiler compiles in place of CPython's own.

Native code can exit in the middle of one, `recipes` aside, so each must also do the right thing in CPython,
and must leave the raising of errors to the real built-in. The compiler finds them here by name.
"""

from .arrays import *  # noqa: F403
from .caches import *  # noqa: F403
from .combinatorics import *  # noqa: F403
from .deques import *  # noqa: F403
from .heaps import *  # noqa: F403
from .intrinsics import *  # noqa: F403
from .iterators import *  # noqa: F403
from .mappings import *  # noqa: F403
from .moments import *  # noqa: F403
from .numbers import *  # noqa: F403
from .objects import *  # noqa: F403
from .operators import *  # noqa: F403
from .recipes import *  # noqa: F403
from .reductions import *  # noqa: F403
from .sequences import *  # noqa: F403
from .sets import *  # noqa: F403
from .sorting import *  # noqa: F403
from .streams import *  # noqa: F403
from .text import *  # noqa: F403
