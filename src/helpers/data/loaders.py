"""The loaders: the data folder's copy, else a download, else a stand-in."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from helpers.data import stand_ins
from helpers.data.adbench import adbench_dataset, read_adbench
from helpers.data.beth import Beth, beth_dataset, read_beth
from helpers.data.catalogue import CATALOGUE, Part
from helpers.data.dataset import DataError, Dataset
from helpers.data.download import fetch_absent
from helpers.data.kdd import kdd_dataset, read_kdd
from helpers.data.kitsune import kitsune_dataset, read_kitsune, sample_mask
from helpers.data.locate import choose, files_in, files_of, locate, match
from helpers.data.logs import DOMAIN_NAMES, read_log
from helpers.data.macrodata import read_macrodata
from helpers.data.settings import data_folder, real_data_required
from helpers.data.uci import UCI_SETS, read_uci

_Loaded = TypeVar("_Loaded", Dataset, Beth)


def load_beth(*, arguments: bool = False) -> Beth:
    """Load the training, validation and test splits of BETH.

    The splits are real together or simulated together: a folder with only some of them is an error.

    Parameters
    ----------
    arguments : bool
        Whether the events also get the text column ``args``, where a file has it.

    Returns
    -------
    Beth
        ``train``, ``validation`` and ``test`` hold the features. ``events[split]`` holds the raw
        columns and the labels ``sus`` and ``evil``, which are missing where a file has none.

    Raises
    ------
    DataError
        If a file is unreadable, or real data is required and absent.
    """
    parts = CATALOGUE["beth"]

    def read(*paths: Path) -> Beth:
        events = (read_beth(path, arguments=arguments) for path in paths)
        return beth_dataset(dict(zip(parts, events, strict=True)))

    return _load(list(parts.values()), read, _simulate_beth)


def load_kdd99(part: str = "10_percent") -> Dataset:
    """Load a file of KDD Cup 1999: 41 attributes, with the attack type as the class.

    Parameters
    ----------
    part : {"10_percent", "corrected", "full"}
        The 10% training file, the test file, or the whole training file. The last is never
        downloaded unasked. Each has its own status.
    """
    return _load_kdd(_part("kdd99", part))


def load_nsl_kdd(part: str = "train") -> Dataset:
    """Load a file of NSL-KDD: 41 attributes, with the attack type as the class.

    Parameters
    ----------
    part : {"train", "test", "test-21"}
        KDDTrain+, KDDTest+, or the harder rows of KDDTest+. Each has its own status.
    """
    return _load_kdd(_part("nsl-kdd", part))


def load_uci(name: str) -> Dataset:
    """Load one of the six small sets in `UCI_SETS`, which need no download.

    Examples
    --------
    >>> iris = load_uci("iris")
    >>> iris.features.shape, int(iris.labels.sum()), iris.status
    ((150, 4), 50, 'official')
    """
    return read_uci(choose(name, UCI_SETS))


def load_adbench(name: str) -> Dataset:
    """Load one of the benchmark tables in `ADBENCH_SETS`."""
    part = _part("adbench", name)
    return _load(
        [part],
        partial(read_adbench, part),
        lambda: adbench_dataset(part, stand_ins.simulate_adbench(part.name)),
    )


def macrodata_tables() -> tuple[str, ...]:
    """Return the names of macrOData's tables in the data folder."""
    held = files_in("macrodata")
    return tuple(
        n for n, part in CATALOGUE["macrodata"].items() if match(part, part.files[0], held)
    )


def load_macrodata(name: str) -> tuple[Dataset, Dataset]:
    """Load a table of macrOData: its training rows, which are all normal, and its test rows.

    The tables are never downloaded unasked, and have no stand-ins.
    """
    part = _part("macrodata", name)
    if not (paths := files_of(part)):
        raise DataError(f"{data_folder()} lacks {part.title}. Run `{part.command}`.")
    return read_macrodata(part, *paths)


def kitsune_captures() -> tuple[str, ...]:
    """Return the captures in the data folder or, if it has none, all nine (as stand-ins)."""
    captures = tuple(CATALOGUE["kitsune"])
    return tuple(capture for capture in captures if locate("kitsune", capture)) or captures


def load_kitsune(capture: str, max_rows: int | None = 100_000, random_state: int = 0) -> Dataset:
    """Load a capture of Kitsune, in packet order and indexed by the files' packet numbers.

    Parameters
    ----------
    capture : str
        A name such as ``"os_scan"`` or ``"OS Scan"``. Captures are never downloaded unasked.
    max_rows : int or None
        A longer capture is sampled to this many packets, each class in proportion. A sample
        is an excerpt, and ``source.name`` states its size. None loads every packet,
        at about 1 GB of memory a million.
    random_state : int
        The sample's seed.
    """
    part = _part("kitsune", capture)
    if max_rows is not None and max_rows < 2:
        raise ValueError(f"max_rows must be at least 2, or None for every packet, not {max_rows}.")

    def simulate() -> Dataset:
        features, labels = stand_ins.simulate_kitsune(part.name)
        chosen = sample_mask(labels, max_rows, random_state)
        return kitsune_dataset(part, features[chosen], labels[chosen], len(labels))

    read = partial(read_kitsune, part, max_rows=max_rows, random_state=random_state)
    return _load([part], read, simulate)


def load_logs() -> dict[str, Dataset]:
    """Load the connection logs that are at hand, by title; stand-ins if there are none.

    The features are Zeek's columns. A label of 1 marks a row that its publisher calls malicious;
    in RITA's logs, those of the documented beacon. If real data is required, absent logs are left
    out.
    """
    found = _logs([part for part in CATALOGUE["logs"].values() if part.name != DOMAIN_NAMES])
    if not found and not real_data_required():
        found = [stand_ins.simulate_log(beacon=beacon) for beacon in (True, False)]
    return {log.source.name: log for log in found}


def load_domain_names() -> Dataset | None:
    """Load popular and generated domain names, with the generator's family as the class.

    Absent names give a stand-in or, if real data is required, None.
    """
    found = _logs([CATALOGUE["logs"][DOMAIN_NAMES]])
    if not found and not real_data_required():
        return stand_ins.simulate_domain_names()
    return next(iter(found), None)


def _logs(parts: Sequence[Part]) -> list[Dataset]:
    fetch_absent(parts)
    return [read_log(part, *paths) for part in parts if (paths := files_of(part))]


def _load_kdd(part: Part) -> Dataset:
    read = partial(read_kdd, part)
    return _load([part], read, lambda: kdd_dataset(part, stand_ins.simulate_kdd(part.name)))


def _part(data_set: str, name: str) -> Part:
    return CATALOGUE[data_set][choose(name, CATALOGUE[data_set])]


def _load(
    parts: Sequence[Part], read: Callable[..., _Loaded], simulate: Callable[[], _Loaded]
) -> _Loaded:
    """Read all the files of parts that belong together or, if there is none, simulate them."""
    folder, files = data_folder() / parts[0].data_set, [f for part in parts for f in part.files]
    by_hand = fetch_absent(parts) or f"Or put {', '.join(files)} in {folder} by hand."
    advice = f"Run `{parts[0].command}`. {by_hand}"
    paths = [path for part in parts for path in files_of(part)]
    if 0 < len(paths) < len(files):
        held = ", ".join(path.name for path in paths)
        raise DataError(f"{folder} holds {held}, but {len(files)} files belong together. {advice}")
    data = read(*paths) if paths else simulate()
    if data.status == "simulated" and real_data_required():
        found = "holds only a simulated stand-in" if paths else "lacks it"
        raise DataError(f"Real data is required, but {folder} {found}. {advice}")
    return data


def _simulate_beth() -> Beth:
    """Do not answer with a stand-in when someone has plainly tried to supply the real thing."""
    if others := [path for path in files_in("beth") if path.suffix.lower() in (".csv", ".zip")]:
        needed = ", ".join(part.files[0] for part in CATALOGUE["beth"].values())
        raise DataError(
            f"{others[0].parent} holds {others[0].name} but none of the benchmark's splits: "
            f"{needed}. BETH's DNS logs, per-host logs and zip archives are not read as splits. "
            "Unpack or add those three files, or run `anomalybook data get beth`."
        )
    return beth_dataset(stand_ins.simulate_beth())
