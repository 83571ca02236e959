import sys

from jetloom.planning.rules import Rules

study = Rules(workflow)

# An unactivated environment is not on the PATH.
PYTHON = sys.executable

# Everything goes to the log; progress and errors go to the terminal too.
RUN_JOB = ": > {log:q}; {params.python:q} -m jetloom job {params.call:q} 2>&1 >> {log:q} | tee -a {log:q} >&2"


wildcard_constraints:
    key=r"\w+-[0-9a-f]+",


resource_scopes:
    in_turn="local",
