"""Check the IFRSCAD paper's numbers against each other."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from helpers.report.audit import Check, audit_table
from helpers.report.papers import reported_table
from helpers.studies.ifrscad.rates import RATES

_ROUNDING = 0.0001  # Most rates are printed to four decimals.


def printed_rates() -> pd.DataFrame:
    """Return the rows of Tables 2 and 3, indexed by table and row."""
    tables = {f"Table {number}": reported_table("ifrscad", f"table_{number}") for number in (2, 3)}
    return pd.concat(tables, names=["table"])[list(RATES)]


def audit() -> pd.DataFrame:
    """Return every check with its gap and its grade, the largest gap first."""
    rates = printed_rates()
    checks = [*_within_rows(rates), *_text_against_tables(rates), *_lead_against_tables(rates)]
    table = audit_table(check._replace(rounding=_ROUNDING) for check in checks)
    return table.sort_values("gap", ascending=False, kind="stable", ignore_index=True)


def _within_rows(rates: pd.DataFrame) -> Iterator[Check]:
    for (table, row), cells in rates.iterrows():
        where = f"{table}: {row}"
        for name in "normal", "attack":
            # The paper never defines a class's FPR, but most of its rows obey this.
            printed, implied = cells[f"{name} FPR"], 1 - cells[f"{name} TPR"]
            yield Check(where, f"{name} FPR is 1 − TPR", printed, implied, stated=False)
        for rate in "TPR", "FPR":
            mean = (cells[f"normal {rate}"] + cells[f"attack {rate}"]) / 2
            yield Check(where, f"average {rate} is the mean", cells[f"average {rate}"], mean)


def _text_against_tables(rates: pd.DataFrame) -> Iterator[Check]:
    """Section 6.2 quotes, in percent, each method's rates with the fewest and most attributes."""
    quoted = pd.read_csv(Path(__file__).with_name("quoted_in_text.csv"), index_col=["table", "row"])
    for (table, row, rate), percent in quoted.stack().items():
        printed = rates.loc[(table, row), rate]
        yield Check(f"Text: {row}", f"{rate} is {table}'s", percent / 100, printed)


def _lead_against_tables(rates: pd.DataFrame) -> Iterator[Check]:
    """Section 6.2 says that IFRSCAD has the higher TPRs."""
    for (table, row), cells in rates.iterrows():
        method, _, attributes = row.partition(", ")
        if method == "IFRSCAD":
            six = rates.loc[table].filter(like=f", {attributes}", axis=0)
            for rate in "normal TPR", "attack TPR", "average TPR":
                yield Check(
                    f"{table}: {row}", f"{rate} is the highest", cells[rate], six[rate].max()
                )
