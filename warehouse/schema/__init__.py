"""Table definitions, with one module per subject. docs/schema.md describes the tables."""

from warehouse.schema import experiments, inputs, results, serving, studies
from warehouse.schema import operations as refreshing
from warehouse.schema import operations as scheduling
from warehouse.schema.base import metadata

__all__ = [
    "experiments",
    "inputs",
    "metadata",
    "refreshing",
    "results",
    "scheduling",
    "serving",
    "studies",
]
