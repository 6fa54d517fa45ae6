"""Runs a command, and writes its wall time, peak memory in KiB and exit code to a file.

    python -S -I launch.py REPORT COMMAND...

On Linux a child's peak memory starts at its parent's, so the parent has to be smaller than
anything that it measures. That is why this is a process of its own, with almost no imports.
"""

import os
import sys
import time

report, *command = sys.argv[1:]
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
seconds = time.perf_counter() - start
with open(report, "w") as file:
    print(seconds, usage.ru_maxrss, os.waitstatus_to_exitcode(status), file=file)
