"""The tables, a module per subject. docs/schema.md describes them."""

from warehouse.schema import catalogue, experiments, results, scheduling, serving, studies
from warehouse.schema.base import metadata

__all__ = ["catalogue", "experiments", "metadata", "results", "scheduling", "serving", "studies"]
