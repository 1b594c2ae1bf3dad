"""Operate a running system: scheduled slots, health checks and the erasure of personal data."""
