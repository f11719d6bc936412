"""Check the IFRSCAD paper's Tables 2 and 3 against themselves, in exact decimals."""

from decimal import Decimal

import pandas as pd

from helpers.report.claims import reported_numbers
from helpers.report.exhibits import exhibit_title
from helpers.studies.ifrscad.protocol import RATES


def printed_rates() -> pd.DataFrame:
    """Return the rows of both tables, indexed by table and row, with a Decimal in each cell."""
    numbers = reported_numbers("ifrscad").query("exhibit in ['table_2', 'table_3']")
    numbers = numbers.assign(
        table=numbers["exhibit"].map(exhibit_title),
        # The shortest text of a float read from a few digits is those digits.
        reported=[Decimal(str(value)) for value in numbers["reported"]],
    )
    in_print_order = pd.MultiIndex.from_frame(numbers[["table", "row"]].drop_duplicates())
    wide = numbers.pivot(index=["table", "row"], columns="metric", values="reported")
    return wide.loc[in_print_order, list(RATES)]


def failed_identities(rates: pd.DataFrame, tolerance: Decimal) -> pd.DataFrame:
    """Return each cell that is more than `tolerance` from what the rest of its row implies.

    A class's FPR is one minus its TPR, and an average is that of the two printed rates.
    """
    failures = []
    for (table, row), cells in rates.iterrows():
        implied = {
            "normal FPR": 1 - cells["normal TPR"],
            "attack FPR": 1 - cells["attack TPR"],
            "average TPR": (cells["normal TPR"] + cells["attack TPR"]) / 2,
            "average FPR": (cells["normal FPR"] + cells["attack FPR"]) / 2,
        }
        failures += [
            (table, row, name, cells[name], value, cells[name] - value)
            for name, value in implied.items()
            if abs(cells[name] - value) > tolerance
        ]
    return pd.DataFrame(failures, columns=["table", "row", "cell", "printed", "implied", "gap"])
