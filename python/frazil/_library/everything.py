"""All of the library under one name. A cached region imports only the modules that it uses."""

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
