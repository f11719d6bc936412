"""The publishers' files: their names, their counts, and where they can be downloaded.

A file is recognised as official by its counts, so that a recompressed or re-saved copy keeps its
status. A checksum belongs to one address, and is pinned only where it is known to be right.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import quote

from helpers.data.adbench_sets import ADBENCH, AdbenchSet
from helpers.data.dataset import Status


@dataclass(frozen=True)
class Link:
    """An address that serves a file, or a zip archive that holds it."""

    url: str
    sha256: str | None = None


@dataclass(frozen=True)
class Part:
    """One split, capture or table of a data set, as its publisher released it.

    Attributes
    ----------
    title : str
        What a reader calls it.
    files : tuple of str
        Its files, relative to the data set's folder.
    rows : int
        The number of rows.
    counts : mapping of str to int
        The number of rows that carry each label, where it is known.
    links : tuple of tuple of Link
        The sources to try in turn. Each has one link for each of `files`.
    """

    title: str
    files: tuple[str, ...]
    rows: int
    counts: Mapping[str, int] = field(default_factory=dict)
    links: tuple[tuple[Link, ...], ...] = ()

    def status(self, rows: int, counts: Mapping[str, int], *, simulated: bool) -> Status:
        """Return the status of a copy with these counts. A stand-in's mark outranks them."""
        if simulated:
            return "simulated"
        same_labels = all(counts.get(label) == count for label, count in self.counts.items())
        return "official" if rows == self.rows and same_labels else "excerpt"


_KAGGLE = "https://www.kaggle.com/api/v1/datasets/download"
_GITHUB = "https://raw.githubusercontent.com"
_FIGSHARE = "https://ndownloader.figshare.com/files"
_UCI = "https://archive.ics.uci.edu"


def _beth(split: str, rows: int, sus: int, evil: int) -> Part:
    kaggle = Link(f"{_KAGGLE}/katehighnam/beth-dataset?datasetVersionNumber=3")
    imperial = Link("https://data.hpc.imperial.ac.uk/resolve/?doi=9422&file=4&access=")
    return Part(
        f"BETH {split}",
        (f"labelled_{split}_data.csv",),
        rows,
        {"sus": sus, "evil": evil},
        ((kaggle,), (imperial,)),
    )


def _kdd(title: str, file: str, rows: int, normal: int | None, *links: Link) -> Part:
    counts = {} if normal is None else {"normal": normal}
    return Part(title, (file,), rows, counts, tuple((link,) for link in links))


def _nsl_kdd(name: str, rows: int, normal: int, sha256: str | None) -> Part:
    folder = f"{_GITHUB}/defcom17/NSL_KDD/27bbbdf5c5cccf9970b8b6037a0f19dc09c5a0a9"
    link = Link(f"{folder}/{quote(name)}.txt", sha256)
    return _kdd(f"NSL-KDD {name}", f"{name}.txt", rows, normal, link)


def _kitsune(name: str, packets: int) -> Part:
    stem = name.replace(" ", "_")
    files = (f"{stem}_dataset.csv", f"{stem}_labels.csv")
    kaggle_folder = name
    if name == "Mirai":
        files, kaggle_folder = ("Mirai_dataset.csv", "mirai_labels.csv"), "Mirai Botnet"
    kaggle = f"{_KAGGLE}/ymirsky/network-attack-dataset-kitsune"
    uci = Link(f"{_UCI}/static/public/516/kitsune+network+attack+dataset.zip")
    paths = tuple(f"{stem.lower()}/{file}.gz" for file in files)
    return Part(
        f"Kitsune {name}",
        paths,
        packets,
        links=(
            tuple(Link(f"{_UCI}/ml/machine-learning-databases/00516/{path}") for path in paths),
            tuple(Link(f"{kaggle}/{quote(f'{kaggle_folder}/{file}', safe='')}") for file in files),
            (uci, uci),
        ),
    )


def _adbench(name: str, facts: AdbenchSet) -> Part:
    commit = f"{_GITHUB}/Minqi824/ADBench/3dac8221081e190f157d78e93bfa8867f90d0965"
    file = f"{facts.number}_{name}.npz"
    link = Link(f"{commit}/adbench/datasets/Classical/{file}", facts.sha256)
    return Part(f"ADBench {name}", (file,), facts.rows, {"anomalies": facts.anomalies}, ((link,),))


def _rita(day: str, rows: int) -> Part:
    commit = f"{_GITHUB}/activecm/rita/a3c51501a93af9ab0ebbed0f15f431bcf536ddf1"
    names = [f"{day}/conn.{hour:02}:00:00-{(hour + 1) % 24:02}:00:00.log.gz" for hour in range(24)]
    links = tuple(Link(f"{commit}/test_data/missing_host/{quote(name)}") for name in names)
    files = tuple(f"rita/{name.replace(':', '-')}" for name in names)  # Windows allows no colon.
    return Part(f"RITA {day}", files, rows, links=(links,))


def _iot23(capture: str, rows: int, malicious: int) -> Part:
    folder = "https://mcfp.felk.cvut.cz/publicDatasets/IoT-23-Dataset/IndividualScenarios"
    link = Link(f"{folder}/CTU-IoT-Malware-Capture-{capture}/bro/conn.log.labeled")
    files = (f"iot23/{capture}/conn.log.labeled",)
    return Part(f"IoT-23 {capture}", files, rows, {"malicious": malicious}, ((link,),))


def _stratosphere(number: str, rows: int, malicious: int) -> Part:
    repository = f"{_GITHUB}/stratosphereips/security-datasets-for-testing"
    commit = f"{repository}/1c90a3692012ad7ee9c271241965da4e2799f957"
    link = Link(f"{commit}/{number}-zeek-mixed/data/conn.log.labeled")
    files = (f"stratosphere/{number}/conn.log.labeled",)
    return Part(f"Stratosphere {number}", files, rows, {"malicious": malicious}, ((link,),))


def _domain_names() -> Part:
    commit = f"{_GITHUB}/chrmor/DGA_domains_dataset/9dcc29e5cc644fdfd99d82a3abec993c15bbc7bc"
    link = Link(f"{commit}/dga_domains_sample.csv")
    files = ("dns/dga_domains_sample.csv.gz",)
    return Part("Domain names", files, 10_000, {"malicious": 4_981}, ((link,),))


# Data set (which is also its folder's name) -> part -> facts.
CATALOGUE: dict[str, dict[str, Part]] = {
    "beth": {
        "train": _beth("training", 763_144, sus=1_269, evil=0),
        "validation": _beth("validation", 188_967, sus=786, evil=0),
        "test": _beth("testing", 188_967, sus=171_459, evil=158_432),
    },
    "kdd99": {
        "10_percent": _kdd(
            "KDD'99 10%",
            "kddcup.data_10_percent.gz",
            494_021,
            97_278,
            Link(
                f"{_FIGSHARE}/5976042",
                "8045aca0d84e70e622d1148d7df782496f6333bf6eb979a1b0837c42a9fd9561",
            ),
            Link(f"{_UCI}/ml/machine-learning-databases/kddcup99-mld/kddcup.data_10_percent.gz"),
        ),
        "corrected": _kdd(
            "KDD'99 corrected",
            "corrected.gz",
            311_029,
            60_593,
            Link(f"{_UCI}/ml/machine-learning-databases/kddcup99-mld/corrected.gz"),
            Link(
                f"{_GITHUB}/potash/brf-example/cb1486bbec7069eec30474bce4bf9478e867e9d2"
                "/data/corrected.gz",
                "74f0daef49b242badc09f2adbd457dea6a45b4f77177efbd11216d333651044b",
            ),
        ),
        "full": _kdd(
            "KDD'99 full",
            "kddcup.data.gz",
            4_898_431,
            None,
            Link(
                f"{_FIGSHARE}/5976045",
                "3b6c942aa0356c0ca35b7b595a26c89d343652c9db428893e7494f837b274292",
            ),
        ),
    },
    "nsl-kdd": {
        "train": _nsl_kdd(
            "KDDTrain+",
            125_973,
            67_343,
            "1b86d2f957b33082081bba410fe129b475efebcc13c9014c3f447c8271aadf95",
        ),
        "test": _nsl_kdd(
            "KDDTest+",
            22_544,
            9_711,
            "fa46b0935342616aa83b7c2578db355b6a7aaabbc492248172c7a1e8b7ab8f84",
        ),
        "test-21": _nsl_kdd("KDDTest-21", 11_850, 2_152, None),
    },
    "kitsune": {
        "active_wiretap": _kitsune("Active Wiretap", 2_278_689),
        "arp_mitm": _kitsune("ARP MitM", 2_504_267),
        "fuzzing": _kitsune("Fuzzing", 2_244_139),
        "mirai": _kitsune("Mirai", 764_137),
        "os_scan": _kitsune("OS Scan", 1_697_851),
        "ssdp_flood": _kitsune("SSDP Flood", 4_077_266),
        "ssl_renegotiation": _kitsune("SSL Renegotiation", 2_207_571),
        "syn_dos": _kitsune("SYN DoS", 2_771_276),
        "video_injection": _kitsune("Video Injection", 2_472_401),
    },
    "adbench": {name: _adbench(name, facts) for name, facts in ADBENCH.items()},
    "logs": {
        "rita_2024_04_19": _rita("2024-04-19", 31_367),
        "rita_2024_04_20": _rita("2024-04-20", 39_073),
        "iot23_34_1": _iot23("34-1", 23_145, 21_222),
        "iot23_8_1": _iot23("8-1", 10_403, 8_222),
        "iot23_20_1": _iot23("20-1", 3_209, 16),
        "stratosphere_008": _stratosphere("008", 5_663, 4_201),
        "stratosphere_010": _stratosphere("010", 5_347, 3_373),
        "domain_names": _domain_names(),
    },
}

# Where a person finds each data set.
HOMES = {
    "beth": "https://www.kaggle.com/datasets/katehighnam/beth-dataset",
    "kdd99": f"{_UCI}/dataset/130",
    "nsl-kdd": "https://github.com/defcom17/NSL_KDD",
    "kitsune": "https://www.kaggle.com/datasets/ymirsky/network-attack-dataset-kitsune",
    "adbench": "https://github.com/Minqi824/ADBench/tree/main/adbench/datasets/Classical",
    "logs": "https://www.stratosphereips.org/datasets-iot23, and on GitHub activecm/rita, "
    "stratosphereips/security-datasets-for-testing and chrmor/DGA_domains_dataset",
}

ADBENCH_SETS = tuple(CATALOGUE["adbench"])


def download_name(data_set: str, part: str) -> str:
    """Return the name under which ``anomalybook data get`` fetches a part."""
    return "kdd99-full" if (data_set, part) == ("kdd99", "full") else data_set


def download_command(data_set: str, part: str) -> str:
    """Return the command that fetches a part."""
    command = f"anomalybook data get {download_name(data_set, part)}"
    return f"{command} --capture {part}" if data_set == "kitsune" else command
