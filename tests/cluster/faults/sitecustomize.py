"""Kill the whole run while a file called KILL_WRITING is half written. Python imports this at start-up."""

import os
import signal
import sys


def kill_at_rename(event, arguments):
    if event == "os.rename" and str(arguments[1]).endswith(os.environ["KILL_WRITING"]):
        os.truncate(arguments[0], os.stat(arguments[0]).st_size // 2)  # noqa: PTH116
        os.killpg(0, signal.SIGKILL)


if "KILL_WRITING" in os.environ:
    sys.addaudithook(kill_at_rename)
