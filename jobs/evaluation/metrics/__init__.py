"""Each metric, and the estimates and intervals that are made from its values."""
