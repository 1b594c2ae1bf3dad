"""The tables, a module per subject. docs/schema.md describes them."""

from warehouse.schema import experiments, inputs, results, scheduling, serving, studies
from warehouse.schema.base import metadata

__all__ = ["experiments", "inputs", "metadata", "results", "scheduling", "serving", "studies"]
