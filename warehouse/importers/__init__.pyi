from .loader import import_data, import_files, import_query, read_rating_keys
from .options import ImportOptions, parse_scale
from .summary import Count, Summary

__all__ = [
    "Count",
    "ImportOptions",
    "Summary",
    "import_data",
    "import_files",
    "import_query",
    "parse_scale",
    "read_rating_keys",
]
