"""Recording a run, reading it back, export and report."""
