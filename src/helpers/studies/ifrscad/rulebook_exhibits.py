"""The rule book beside its rivals and its targets."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from helpers.report.chapter import claim_text
from helpers.report.claims import holds
from helpers.report.theme import WIDTH, method_colour
from helpers.studies.ifrscad.rulebook_study import BOOSTED, RULE_BOOK, Outcome


def thresholds_table(outcomes: Mapping[str, Mapping[str, Outcome]]) -> pd.DataFrame:
    """Return each model's rates at its own threshold, for each set of test rows."""
    return pd.DataFrame(
        {"tested on": name, "method": method} | outcome.summary()
        for name, methods in outcomes.items()
        for method, outcome in methods.items()
    ).astype({"rules": "Int64"})


def equal_alarms_table(outcomes: Mapping[str, Mapping[str, Outcome]]) -> pd.DataFrame:
    """Return each model's detection at the rule book's own false alarms, at 5% and at 10%."""
    rows = []
    for name, methods in outcomes.items():
        own = methods[RULE_BOOK].rates["false_positive_rate"]
        for label, rate in (f"{own:.1%} (the rule book's)", own), ("5%", 0.05), ("10%", 0.1):
            found = {method: outcome.detection_at(rate) for method, outcome in methods.items()}
            rows.append({"tested on": name, "false alarms": label} | found)
    return pd.DataFrame(rows)


def curves_figure(outcomes: Mapping[str, Mapping[str, Outcome]]) -> tuple[Figure, pd.DataFrame]:
    """Draw detection against false alarms; a dot marks each model's own threshold."""
    rates = np.linspace(0, 0.2, 401)
    figure, axes = plt.subplots(1, len(outcomes), figsize=(WIDTH, 3.4), squeeze=False)
    frames = []
    for ax, (name, methods) in zip(axes[0], outcomes.items(), strict=True):
        for method, outcome in methods.items():
            colour, found = method_colour(method), outcome.detection_at(rates)
            style = {"linewidth": 2.2} if method == RULE_BOOK else {"linestyle": "--"}
            ax.plot(rates, found, color=colour, label=method, **style)
            ax.plot(
                outcome.rates["false_positive_rate"], outcome.rates["recall"], "o", color=colour
            )
            curve = {"tested on": name, "method": method, "false alarms": rates, "detection": found}
            frames.append(pd.DataFrame(curve))
        lowest = min(outcome.rates["recall"] for outcome in methods.values())
        ax.set(title=name, xlabel="False alarms", ylabel="Attacks detected", xlim=(0, rates[-1]))
        ax.set_ylim(max(lowest - 0.1, 0), 1.005)
        for axis in ax.xaxis, ax.yaxis:
            axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
            axis.set_major_formatter(PercentFormatter(1, decimals=0))
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure, pd.concat(frames, ignore_index=True)


def targets_table(outcomes: Mapping[str, Mapping[str, Outcome]]) -> pd.DataFrame:
    """Set the rule book's results on the holdout, `corrected` and KDDTest+ beside its targets."""
    holdout, corrected, nsl_kdd = (methods[RULE_BOOK].summary() for methods in outcomes.values())
    rows = [
        ("Rules", "at most", 100, holdout["rules"]),
        ("Mean conditions per rule", "at most", 8, holdout["conditions"]),
        ("Balanced accuracy on the holdout", "at least", 0.985, holdout["balanced accuracy"]),
        ("Accuracy on corrected", "at least", 0.94, corrected["accuracy"]),
        ("Accuracy on KDDTest+", "at least", 0.88, nsl_kdd["accuracy"]),
    ]
    book, boosted = (outcomes["KDDTest+"][method].detection_at for method in (RULE_BOOK, BOOSTED))
    for rate in 0.05, 0.1:
        name = f"Matching boosted trees on KDDTest+ at {rate:.0%} false alarms"
        rows.append((name, "at least", boosted(rate), book(rate)))
    return pd.DataFrame(
        [
            (
                name,
                claim_text(round(bound, 4), kind),
                f"{value:.4g}",
                bool(holds(kind, bound, value)),
            )
            for name, kind, bound, value in rows
        ],
        columns=["target", "needs", "measured", "met"],
    )


def equal_alarms_summary(name: str, methods: Mapping[str, Outcome]) -> str:
    """Set the rule book beside boosted trees, at its own false-alarm rate and at 5%."""
    book, boosted = methods[RULE_BOOK], methods[BOOSTED]
    own = book.rates["false_positive_rate"]
    return (
        f"On `{name}` the rule book finds {book.rates['recall']:.1%} of the attacks with {own:.1%} "
        f"false alarms, and at that rate boosted trees find {boosted.detection_at(own):.1%}. With "
        f"both held to 5% false alarms, the rule book finds {book.detection_at(0.05):.1%} and "
        f"boosted trees find {boosted.detection_at(0.05):.1%}."
    )
