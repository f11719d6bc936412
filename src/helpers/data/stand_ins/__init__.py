"""Seeded, simulated stand-ins for the data sets, at any size.

They imitate the shape of the real files and nothing more: no result on them says anything about a
paper. Each carries a mark among its values, which keeps it ``simulated`` wherever it is copied.
The writers take a data folder, as ``ANOMALYBOOK_DATA`` names one, and never replace a file.
"""

from helpers.data.stand_ins.adbench import simulate_adbench
from helpers.data.stand_ins.beth import simulate_beth
from helpers.data.stand_ins.kdd import simulate_kdd
from helpers.data.stand_ins.kitsune import simulate_kitsune
from helpers.data.stand_ins.logs import simulate_domain_names, simulate_log
from helpers.data.stand_ins.writing import (
    write_beth_stand_in,
    write_kdd_stand_in,
    write_kitsune_stand_in,
)

__all__ = [
    "simulate_adbench",
    "simulate_beth",
    "simulate_domain_names",
    "simulate_kdd",
    "simulate_kitsune",
    "simulate_log",
    "write_beth_stand_in",
    "write_kdd_stand_in",
    "write_kitsune_stand_in",
]
