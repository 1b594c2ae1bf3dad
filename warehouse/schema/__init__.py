"""The tables, a module per subject. docs/schema.md describes them."""

from warehouse.schema import catalogue, results
from warehouse.schema.base import metadata

__all__ = ["catalogue", "metadata", "results"]
