"""The loaders: the data folder's copy, else a download, else a stand-in."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from helpers.data import stand_ins
from helpers.data.adbench import adbench_dataset, read_adbench
from helpers.data.beth import Beth, beth_dataset, read_beth
from helpers.data.catalogue import CATALOGUE, download_command, download_name
from helpers.data.dataset import Dataset, Source
from helpers.data.download import AUTOMATIC, download
from helpers.data.errors import DataFileError, DataUnavailableError, DownloadError
from helpers.data.kdd import kdd_dataset, read_kdd
from helpers.data.kitsune import kitsune_dataset, read_kitsune, sample_mask
from helpers.data.locate import files_in, locate, plain_name
from helpers.data.logs import DOMAIN_NAMES, read_log
from helpers.data.settings import data_folder, real_data_required
from helpers.data.uci import UCI_SETS, read_uci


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
    splits = list(CATALOGUE["beth"])
    paths = _find("beth", splits)
    if not paths:
        _refuse_other_beth_files()
        return beth_dataset(stand_ins.simulate_beth())
    beth = beth_dataset(
        {
            split: read_beth(path, arguments=arguments)
            for split, path in zip(splits, paths, strict=True)
        }
    )
    _refuse_stand_in(beth.source, paths)
    return beth


def load_kdd99(part: str = "10_percent") -> Dataset:
    """Load a file of KDD Cup 1999: 41 attributes, with the attack type as the class.

    Parameters
    ----------
    part : {"10_percent", "corrected", "full"}
        The 10% training file, the test file, or the whole training file. The last is never
        downloaded unasked. Each has its own status.
    """
    return _load_kdd("kdd99", part)


def load_nsl_kdd(part: str = "train") -> Dataset:
    """Load a file of NSL-KDD: 41 attributes, with the attack type as the class.

    Parameters
    ----------
    part : {"train", "test", "test-21"}
        KDDTrain+, KDDTest+, or the harder rows of KDDTest+. Each has its own status.
    """
    return _load_kdd("nsl-kdd", part)


def load_uci(name: str) -> Dataset:
    """Load one of the six small sets in `UCI_SETS`, which need no download.

    Examples
    --------
    >>> iris = load_uci("iris")
    >>> iris.features.shape, int(iris.labels.sum()), iris.status
    ((150, 4), 50, 'official')
    """
    return read_uci(_choose(name, UCI_SETS))


def load_adbench(name: str) -> Dataset:
    """Load one of the benchmark tables in `ADBENCH_SETS`."""
    name = _choose(name, CATALOGUE["adbench"])
    paths = _find("adbench", [name])
    if not paths:
        return adbench_dataset(stand_ins.simulate_adbench(name), name)
    data = read_adbench(paths[0], name)
    _refuse_stand_in(data.source, paths)
    return data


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
    capture = _choose(capture, CATALOGUE["kitsune"])
    if max_rows is not None and max_rows < 2:
        raise ValueError(f"max_rows must be at least 2, or None for every packet, not {max_rows}.")
    paths = _find("kitsune", [capture])
    if not paths:
        features, labels = stand_ins.simulate_kitsune(capture)
        chosen = sample_mask(labels, max_rows, random_state)
        return kitsune_dataset(features[chosen], labels[chosen], capture, len(labels))
    data = read_kitsune(paths[0], paths[1], capture, max_rows, random_state)
    _refuse_stand_in(data.source, paths)
    return data


def load_logs() -> dict[str, Dataset]:
    """Load the connection logs that are at hand, by title; stand-ins if there are none.

    The features are Zeek's columns. A label of 1 marks a row that its publisher calls malicious;
    in RITA's logs, those of the documented beacon. If real data is required, absent logs are left
    out.
    """
    found = _logs([part for part in CATALOGUE["logs"] if part != DOMAIN_NAMES])
    if not found and not real_data_required():
        found = [stand_ins.simulate_log(beacon=beacon) for beacon in (True, False)]
    return {log.source.name: log for log in found}


def load_domain_names() -> Dataset | None:
    """Load popular and generated domain names, with the generator's family as the class.

    Absent names give a stand-in or, if real data is required, None.
    """
    found = _logs([DOMAIN_NAMES])
    if not found and not real_data_required():
        return stand_ins.simulate_domain_names()
    return next(iter(found), None)


def _logs(parts: Sequence[str]) -> list[Dataset]:
    with suppress(DownloadError):
        download("logs", [part for part in parts if not locate("logs", part)])
    return [read_log(paths, part) for part in parts if (paths := locate("logs", part))]


def _load_kdd(data_set: str, part: str) -> Dataset:
    part = _choose(part, CATALOGUE[data_set])
    paths = _find(data_set, [part])
    if not paths:
        return kdd_dataset(stand_ins.simulate_kdd(part), data_set, part)
    data = kdd_dataset(read_kdd(paths[0]), data_set, part)
    _refuse_stand_in(data.source, paths)
    return data


def _choose(name: str, choices: Iterable[str]) -> str:
    """Return the choice that a name spells, in any case and spacing."""
    for choice in choices:
        if plain_name(choice) == plain_name(str(name)):
            return choice
    raise ValueError(f"{name!r} is not one of {', '.join(choices)}.")


def _find(data_set: str, parts: Sequence[str]) -> list[Path]:
    """Return all the files of parts that belong together, or none if a stand-in may be used."""
    folder, command = data_folder() / data_set, download_command(data_set, parts[0])
    files = [file for part in parts for file in CATALOGUE[data_set][part].files]
    advice = f"Run `{command}`, or put {', '.join(files)} in {folder} by hand."
    if download_name(data_set, parts[0]) in AUTOMATIC:
        try:
            download(data_set, [part for part in parts if not locate(data_set, part)])
        except DownloadError as error:
            advice = f"Run `{command}`. {error}"
    paths = [path for part in parts for path in locate(data_set, part)]
    if paths and len(paths) < len(files):
        raise DataFileError(
            f"{folder} holds {', '.join(path.name for path in paths)}, but {len(files)} files are "
            f"needed together. {advice}"
        )
    if not paths and real_data_required():
        raise DataUnavailableError(f"Real data is required, but {folder} lacks it. {advice}")
    return paths


def _refuse_stand_in(source: Source, paths: Sequence[Path]) -> None:
    if source.status == "simulated" and real_data_required():
        raise DataUnavailableError(
            f"Real data is required, but {source.name} in {paths[0].parent} is a simulated "
            f"stand-in. Run `{source.command}`."
        )


def _refuse_other_beth_files() -> None:
    """Do not answer with a stand-in when someone has plainly tried to supply the real thing."""
    others = [path for path in files_in("beth") if path.suffix.lower() in (".csv", ".zip")]
    if others:
        needed = ", ".join(part.files[0] for part in CATALOGUE["beth"].values())
        raise DataFileError(
            f"{others[0].parent} holds {others[0].name} but none of the benchmark's splits: "
            f"{needed}. BETH's DNS logs, per-host logs and zip archives are not read as splits. "
            "Unpack or add those three files, or run `anomalybook data get beth`."
        )
