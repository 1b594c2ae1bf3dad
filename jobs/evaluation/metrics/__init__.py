"""The metrics, and the estimates and confidence intervals computed from their values."""
