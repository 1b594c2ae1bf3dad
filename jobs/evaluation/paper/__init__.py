"""The paper's playlist completion task, given to models instead of people."""
