"""Store the records, lists and metrics of runs, and choose which lists are published."""
