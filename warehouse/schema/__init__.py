"""The tables, a module per subject. docs/schema.md describes them."""

from warehouse.schema import catalogue, results, scheduling, serving
from warehouse.schema.base import metadata

__all__ = ["catalogue", "metadata", "results", "scheduling", "serving"]
