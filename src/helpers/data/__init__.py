"""The book's data sets, each loaded with a record of whether it is the real thing."""

from helpers.data.beth import Beth
from helpers.data.catalogue import ADBENCH_SETS
from helpers.data.dataset import DataError, Dataset, Source
from helpers.data.download import fetch_missing
from helpers.data.loaders import (
    kitsune_captures,
    load_adbench,
    load_beth,
    load_domain_names,
    load_kdd99,
    load_kitsune,
    load_logs,
    load_macrodata,
    load_nsl_kdd,
    load_uci,
    macrodata_tables,
)
from helpers.data.settings import data_folder
from helpers.data.tables import read_table
from helpers.data.uci import UCI_SETS

__all__ = [
    "ADBENCH_SETS",
    "UCI_SETS",
    "Beth",
    "DataError",
    "Dataset",
    "Source",
    "data_folder",
    "fetch_missing",
    "kitsune_captures",
    "load_adbench",
    "load_beth",
    "load_domain_names",
    "load_kdd99",
    "load_kitsune",
    "load_logs",
    "load_macrodata",
    "load_nsl_kdd",
    "load_uci",
    "macrodata_tables",
    "read_table",
]
