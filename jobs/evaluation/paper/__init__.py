"""The paper's completion task, put to models instead of people."""
