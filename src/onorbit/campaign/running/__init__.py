"""From the cluster, through its workers and their child processes, down to one run."""
