"""Turn settings and data into what a job works on: whom it serves, and how it is tested."""
