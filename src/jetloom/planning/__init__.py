"""From a study to the jobs that the workflow runs. Whatever can be checked is checked here, before any starts."""
