"""The front page's verdicts, from the real files. If one changes, so must the README.

The chapters run as in a build, with fewer repeats, and with only the readings that turn a verdict.
"""

import re

from helpers.report.claims import DEPENDS
from helpers.studies.fcbct import protocol


def only(pattern):
    """Return an edit that keeps the entries of a notebook's `changes` whose names match."""
    kept = f"changes = {{name: changes[name] for name in changes if re.search({pattern!r}, name)}}"
    return lambda source: re.sub(
        r"(?ms)^changes = \{.*?^\}", lambda found: f"import re\n{found[0]}\n{kept}", source
    )


def test_ifrscad_on_kdd99(real_data, run_chapter):
    claims = run_chapter(
        "ifrscad_readings", only("as written|none"), "## Does the intuitionistic", repeats=1
    ).filter(regex="^(abstract|conclusion).*(kdd99|corrected)", axis="index")
    assert claims["verdict"].to_dict() == {
        "abstract/kdd99/normal-tpr": DEPENDS,
        "abstract/kdd99/attack-tpr": DEPENDS,
        "conclusion/accuracy/kdd99": DEPENDS,
        "conclusion/beats-tree/kdd99": "worse",
        "conclusion/beats-tree/corrected": DEPENDS,
        "conclusion/falls/kdd99": DEPENDS,
    }
    attacks = claims.loc["abstract/kdd99/attack-tpr"]
    assert attacks["lowest"] < 0.1 < 97 < attacks["measured"]
    assert "the relation" in attacks["depends_on"]


def test_fcbct_on_its_seven_sets(real_data, run_chapter, monkeypatch, read_account):
    models = protocol.specified_models  # No headline rests on the slow clustering rivals.
    monkeypatch.setattr(
        protocol, "specified_models", lambda o: {n: models(o)[n] for n in ("fcbct", "tree")}
    )
    monkeypatch.setattr(protocol, "varied", lambda *_: {})  # Nor on each objective alone.

    def edit(source):
        return only("columns")(source).replace("standard=2", "standard=1")

    claims = run_chapter("fcbct_readings", edit, repeats=1)
    verdicts = claims["verdict"]
    assert verdicts["conclusion/every-set"] == "worse"
    assert verdicts["conclusion/parts-help"] == "inconclusive"
    assert verdicts["table_4/nsl-kdd-f-cbct/accuracy"] == "reproduced"
    assert verdicts["table_4/diabetes-f-cbct/accuracy"] == "worse"
    for name in "table_4/vehicle-f-cbct/accuracy", "conclusion/beats-tree":
        assert claims.loc[name, ["verdict", "holds"]].tolist() == [DEPENDS, 0]
    assert verdicts["abstract/f-cbct/accuracy"] == "worse"
    assert 85 < claims.loc["abstract/f-cbct/accuracy", "measured"] < 89
    assert "Under no reading do its search" in read_account("fcbct")
