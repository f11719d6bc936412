"""The whole download route, against a server on loopback."""

import gzip
import hashlib
import io
import re
import shutil
import socket
import ssl
import subprocess
import threading
import zipfile
from contextlib import nullcontext
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from urllib.parse import urlsplit

import numpy as np
import pytest
from typer.testing import CliRunner

from helpers.book.inputs import fetch_data
from helpers.book.sources import CHAPTERS
from helpers.cli import app
from helpers.data import (
    DataError,
    download,
    fetch_missing,
    load_adbench,
    load_beth,
    load_kdd99,
    load_kitsune,
    load_macrodata,
    macrodata_tables,
    transfer,
)
from helpers.data.catalogue import CATALOGUE, all_parts
from helpers.data.download import get_data

ATTEMPTS = 5
RECORDS = "".join(
    f"0,tcp,http,SF,{row}{',0' * 36},{'smurf' if row % 2 else 'normal'}.\n" for row in range(40)
).encode()
KDD_FILE = gzip.compress(RECORDS)
BETH_FILE = (
    b"processId,threadId,parentProcessId,userId,mountNamespace,eventId,argsNum,returnValue,sus,evil"
    b"\n1,2,3,4,5,6,7,8,1,0\n"
)
PACKETS, PACKET_LABELS = (b"1.5" + b",0" * 114 + b"\n") * 2, b'"","x"\n"1",0\n"2",1\n'


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


class Handler(BaseHTTPRequestHandler):
    """Answers with the server's `routes`: bytes to send, or a function that misbehaves."""

    def do_HEAD(self):
        self.server.requested.append(self.path)
        self.send_error(405)

    def do_GET(self):
        self.server.requested.append(self.path)
        route = self.server.routes.get(self.path)
        if route is None:
            self.send_error(404)
        elif callable(route):
            route(self)
        else:
            self.reply(route, {"Content-Length": len(route)})

    def reply(self, body, headers, status=200):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def cut_off(handler):
    handler.reply(KDD_FILE[:50], {"Content-Length": len(KDD_FILE)})


def cut_off_unannounced(handler):
    handler.reply(KDD_FILE[:50], {})


def stall(handler):
    cut_off(handler)
    handler.server.finished.wait()


def new_process():
    transfer.given_up.clear()
    transfer.waited.clear()


@pytest.fixture(autouse=True)
def server(folder, publish, monkeypatch):
    """A server at which every address of the catalogue now points, with its path kept."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.routes, server.requested, server.finished = {}, [], threading.Event()
    server.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def moved(url):
        return f"{server.url}/{url.removeprefix('https://')}"

    for part in all_parts():
        publish(part.data_set, part.name, sources=[list(map(moved, s)) for s in part.sources])
    new_process()
    server.pauses = []
    monkeypatch.setattr(transfer, "time", SimpleNamespace(sleep=server.pauses.append))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("ANOMALYBOOK_OFFLINE")
    yield server
    new_process()
    server.finished.set()
    server.shutdown()
    server.server_close()


@pytest.fixture
def offer_kdd(server, publish):
    """Offer both KDD'99 files from one source for each route given."""

    def offer(*routes, sha256=""):
        server.routes |= {f"/{number}": route for number, route in enumerate(routes)}
        for part in CATALOGUE["kdd99"]:
            sources = [[f"{server.url}/{n}#sha256={sha256}"] for n in range(len(routes))]
            publish("kdd99", part, rows=40, counts={"normal": 20}, sources=sources)

    return offer


def route_of(url):
    return urlsplit(url).path.replace(" ", "%20")


def files_under(folder):
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


def test_get_announces_the_size_shows_progress_and_does_not_repeat(
    offer_kdd, server, folder, capsys
):
    offer_kdd(KDD_FILE, sha256=hashlib.sha256(KDD_FILE).hexdigest())
    paths = get_data("kdd99")
    assert files_under(folder) == ["kdd99/corrected.gz", "kdd99/kddcup.data_10_percent.gz"]
    assert [path.read_bytes() for path in paths] == [KDD_FILE] * 2
    notice, progress = capsys.readouterr().err.split("\n", 1)
    assert "about 3.6 MB" in notice
    assert "KDD'99 10%:" in progress
    assert server.requested == ["/0", "/0"]
    server.requested.clear()
    assert get_data("kdd99") == paths
    assert server.requested == []


FAILURES = {
    "cut off": (cut_off, "cut off"),
    "cut off with no length": (cut_off_unannounced, "damaged"),
    "cut off at a line's end": (RECORDS[: RECORDS.index(b"\n") + 1], "lacks the published rows"),
    "web page": (b"\n<!DOCTYPE html><title>Sign in</title>", "web page"),
    "empty": (b"", "damaged"),
    "not found": (None, "404"),
    "cut archive": (zipped({"corrected.gz": KDD_FILE})[:-30], "cannot be unpacked"),
    "other archive": (zipped({"readme.txt": "hello"}), "holds no kddcup"),
}


@pytest.mark.parametrize(("route", "cause"), FAILURES.values(), ids=FAILURES)
def test_a_failed_download_leaves_nothing(offer_kdd, folder, route, cause):
    offer_kdd(route)
    with pytest.raises(DataError, match=cause) as failure:
        get_data("kdd99")
    assert f"corrected.gz in {folder / 'kdd99'}" in str(failure.value)
    assert "\n" not in str(failure.value)
    assert list(folder.iterdir()) == []
    assert load_kdd99().status == "simulated"


def test_the_next_source_is_tried_after_each_kind_of_failure(offer_kdd):
    offer_kdd(*(route for route, _ in FAILURES.values()), KDD_FILE)
    assert load_kdd99().status == "official"


def test_a_wrong_checksum_is_refused(offer_kdd, folder):
    offer_kdd(KDD_FILE, sha256="0" * 64)
    with pytest.raises(DataError, match="wrong checksum"):
        get_data("kdd99")
    assert files_under(folder) == []


def test_a_file_that_the_server_decompressed_is_stored_as_gzip(offer_kdd):
    offer_kdd(lambda handler: handler.reply(KDD_FILE, {"Content-Encoding": "gzip"}))
    assert gzip.decompress(get_data("kdd99")[0].read_bytes()) == RECORDS


@pytest.mark.parametrize("status", [429, 500, 503, 522])
def test_a_busy_host_is_asked_again_but_not_for_ever(offer_kdd, server, capsys, status):
    def busy(times):
        def route(handler):
            ready = len(server.requested) > times
            handler.reply(KDD_FILE * ready, {}, 200 if ready else status)

        return route

    offer_kdd(busy(99))
    assert str(status) in fetch_missing(["kdd99"])["kdd99"]
    assert (len(server.requested), server.pauses) == (ATTEMPTS, [1, 2, 4, 8])
    assert re.search(rf"127.0.0.1:\d+: {status} .* Asking again in 8 s", capsys.readouterr().err)
    new_process()
    offer_kdd(busy(len(server.requested) + 2))
    assert get_data("kdd99")[0].read_bytes() == KDD_FILE


@pytest.mark.parametrize(
    ("status", "asked", "pauses"),
    [
        (429, 7, [7] * 4),
        (429, 60, [60] * 2),
        (429, 1800, []),
        (503, "Fri, 01 Jan 2100 00:00:00 GMT", []),
        (500, 0, [1, 2, 4, 8] * 8),
    ],
)
def test_a_host_that_stays_busy_gets_two_minutes_at_most(server, status, asked, pauses):
    for part in CATALOGUE["adbench"].values():
        server.routes[route_of(part.sources[0][0])] = lambda handler: handler.reply(
            b"", {"Retry-After": asked}, status
        )
    assert str(status) in fetch_missing(["adbench", "logs"])["logs"]
    assert server.pauses == pauses
    assert len(server.requested) == len(pauses) + len(set(server.requested))


@pytest.fixture
def offer_all(server, monkeypatch):
    """Serve every file that a build fetches, and accept whatever arrives. Return their routes."""
    monkeypatch.setattr(download, "status_of", lambda *_: "official")
    monkeypatch.setattr(download, "pinned_checksum", lambda _: "")
    sources = {part.title: part.sources[0] for part in all_parts() if part.automatic}
    routes = [url.removeprefix(server.url).partition("#")[0] for s in sources.values() for url in s]
    server.routes = dict.fromkeys(routes, KDD_FILE)
    server.routes[routes[0]] = zipped({p.files[0]: BETH_FILE for p in CATALOGUE["beth"].values()})
    return list(server.routes)


def test_a_first_build_asks_once_for_each_file_and_first_for_the_papers(server, offer_all):
    fetch_data(CHAPTERS, require_real=False)
    assert server.requested == offer_all
    for route, word in zip(offer_all, ["beth", "figshare", "kddcup", *["NSL"] * 3], strict=False):
        assert word in route
    fetch_data(CHAPTERS, require_real=False)
    assert server.requested == offer_all


def test_builds_that_are_turned_away_go_on_and_never_fetch_a_file_twice(
    server, offer_all, folder, capsys
):
    contents, served = dict(server.routes), []

    def ten_a_build(handler):
        if len(server.requested) > 10:
            return handler.reply(b"", {"Retry-After": 1800}, 429)
        served.append(handler.path)
        return handler.reply(contents[handler.path], {})

    server.routes = dict.fromkeys(contents, ten_a_build)
    for _ in range(0, len(contents), 10):
        new_process()
        server.requested.clear()
        fetch_data(CHAPTERS, require_real=False)
        assert len(server.requested) <= 11
    assert (served, server.pauses) == (offer_all, [])
    assert fetch_missing(CATALOGUE) == {}
    assert not list(folder.glob(".*"))
    assert "it asks for a pause of 1,800 s" in capsys.readouterr().err


def retrieve_big(server, folder):
    """Return the bytes of `/big` as a new process gets them."""
    new_process()
    with TemporaryDirectory(dir=folder) as scratch:
        return transfer.retrieve([f"{server.url}/big"], "big", Path(scratch))[0].read_bytes()


class InPieces:
    """Serves ranges of `content`, breaks off after each piece, and fails after `pieces`."""

    def __init__(self, content, pieces=99):
        self.content, self.pieces, self.starts = content, pieces, []

    def __call__(self, handler):
        if len(self.starts) == self.pieces:
            return handler.send_error(403)
        tag = f'"{hashlib.sha256(self.content).hexdigest()}"'
        resumes = handler.headers["If-Range"] == tag
        start = int(handler.headers["Range"].removeprefix("bytes=")[:-1]) if resumes else 0
        self.starts.append(start)
        rest = self.content[start:]
        headers = {"Accept-Ranges": "bytes", "ETag": tag, "Content-Length": len(rest)}
        return handler.reply(rest[: 2**16], headers, 206 if resumes else 200)


@pytest.mark.parametrize("changes", [False, True])
def test_a_broken_transfer_resumes_in_a_later_run_unless_the_file_changed(
    server, tmp_path, changes
):
    old, new = (np.random.default_rng(seed).bytes(200_000) for seed in (0, int(changes)))
    server.routes["/big"] = InPieces(old, pieces=2)
    with pytest.raises(ValueError, match="403"):
        retrieve_big(server, tmp_path)
    server.routes["/big"] = route = InPieces(new)
    assert retrieve_big(server, tmp_path) == new
    assert route.starts[0] == (0 if changes else 2 * 2**16)
    assert files_under(tmp_path) == []


def hang_up(handler):
    handler.close_connection = True


def in_turn(*routes):
    """Answer each request by the next route, and all later ones by the last."""
    waiting = list(routes)
    return lambda handler: (waiting.pop(0) if len(waiting) > 1 else waiting[0])(handler)


BIG = np.random.default_rng(0).bytes(200_000)
RANGES = {"Accept-Ranges": "bytes", "ETag": '"big"', "Content-Length": len(BIG)}


def whole(handler):
    handler.reply(BIG, {"Content-Length": len(BIG)})


def short_range(handler):
    start = int(handler.headers["Range"].removeprefix("bytes=")[:-1])
    part = BIG[start : start + 50_000]
    span = f"bytes {start}-{start + len(part) - 1}/{len(BIG)}"
    handler.reply(part, {"Content-Length": len(part), "Content-Range": span}, 206)


@pytest.mark.parametrize(
    "routes",
    [
        (hang_up, whole),
        (cut_off, whole),
        (lambda handler: handler.reply(BIG[:100], RANGES), whole),
        (lambda handler: handler.reply(BIG[:70_000], RANGES), hang_up, short_range),
        (lambda handler: handler.reply(BIG[:70_000], RANGES), lambda h: h.send_error(416), whole),
        (lambda handler: handler.reply(b"", {"Retry-After": "soon"}, 503), whole),
    ],
    ids=["hangs up", "no ranges", "breaks at once", "short ranges", "no such range", "busy"],
)
def test_a_passing_fault_is_outlived(server, tmp_path, routes):
    server.routes["/big"] = in_turn(*routes)
    assert retrieve_big(server, tmp_path) == BIG


def test_a_host_that_always_starts_afresh_is_given_up(server, tmp_path):
    server.routes["/big"] = lambda handler: handler.reply(
        BIG[:70_000], RANGES | {"ETag": f'"{len(server.requested)}"'}
    )
    with pytest.raises(ValueError, match="cut off"):
        retrieve_big(server, tmp_path)
    assert len(server.requested) == 1 + ATTEMPTS


@pytest.mark.parametrize("slow", [stall, lambda handler: handler.server.finished.wait()])
def test_one_slow_answer_costs_no_file(offer_kdd, monkeypatch, slow):
    monkeypatch.setattr(transfer, "TIMEOUT", (1.0, 1.0))
    offer_kdd(in_turn(slow, lambda handler: handler.reply(KDD_FILE, {})))
    assert fetch_missing(["kdd99"]) == {}
    assert load_kdd99("corrected").status == load_kdd99().status == "official"


def test_progress_is_shown_without_a_length(offer_kdd, capsys):
    offer_kdd(lambda handler: handler.reply(KDD_FILE, {}))
    get_data("kdd99")
    assert "KDD'99 10%: 0.00B [" in capsys.readouterr().err


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_a_certificate_error_is_named(publish, tmp_path):
    pem = tmp_path / "own.pem"
    make = [
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        "/CN=127.0.0.1",
        "-days",
        "1",
    ]
    subprocess.run([*make, "-keyout", pem, "-out", pem], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as secure:
        secure.socket = context.wrap_socket(secure.socket, server_side=True)
        threading.Thread(target=secure.serve_forever, args=(0.01,), daemon=True).start()
        for part in CATALOGUE["kdd99"]:
            publish("kdd99", part, sources=[[f"https://127.0.0.1:{secure.server_port}/"]])
        assert "certificate could not be verified" in fetch_missing(["kdd99"])["kdd99"]
        secure.shutdown()


@pytest.mark.parametrize("stalled", [1, 43])
def test_one_stalled_file_costs_no_other_and_a_stalled_host_is_left(
    server, offer_all, folder, monkeypatch, stalled
):
    monkeypatch.setattr(transfer, "TIMEOUT", (1.0, 0.2))
    monkeypatch.setattr(transfer, "PATIENCE", 20)
    routes = [route for route in offer_all if "ADBench" in route]
    server.routes |= dict.fromkeys(routes[:stalled], stall)
    assert "does not answer" in fetch_missing(["adbench"])["adbench"]
    assert len(files_under(folder)) == 43 - stalled
    assert len(set(server.requested)) == (43 if stalled == 1 else 2)


def test_an_unreachable_host_is_tried_for_one_file(server, publish, folder):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        for part in CATALOGUE["adbench"]:
            publish("adbench", part, sources=[[f"http://127.0.0.1:{port.getsockname()[1]}/{part}"]])
        reason = fetch_missing(["adbench"])["adbench"]
    assert server.pauses == [1]
    assert "cannot be reached" in reason
    assert f".npz and 37 more in {folder / 'adbench'}" in reason


def test_an_interrupted_download_leaves_nothing(offer_kdd, folder, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    offer_kdd(KDD_FILE)
    monkeypatch.setattr(download, "status_of", interrupt)
    with pytest.raises(KeyboardInterrupt):
        fetch_missing(["kdd99"])
    assert list(folder.iterdir()) == []


def test_beth_comes_from_one_kaggle_archive_behind_a_redirect(server, publish, folder):
    for split in CATALOGUE["beth"]:
        publish("beth", split, rows=1, counts={"sus": 1, "evil": 0})
    names = [part.files[0] for part in CATALOGUE["beth"].values()]
    members = {f"../../{name}": BETH_FILE for name in names}
    members |= {"labelled_2021may-ubuntu-dns.csv": "dns", f"__MACOSX/._{names[0]}": "junk"}
    kaggle = "/www.kaggle.com/api/v1/datasets/download/katehighnam/beth-dataset"
    server.routes = {
        f"{kaggle}?datasetVersionNumber=3": lambda h: h.reply(b"", {"Location": "/store"}, 302),
        "/store": zipped(members),
    }
    assert load_beth().status == "official"
    assert files_under(folder.parent) == sorted(f"data/beth/{name}" for name in names)
    assert server.requested.count("/store") == 1


def test_beths_splits_arrive_together_or_not_at_all(server, publish, folder):
    for split in CATALOGUE["beth"]:
        sources = [[f"{server.url}/{split}"]]
        publish("beth", split, rows=1, counts={"sus": 1, "evil": 0}, sources=sources)
    server.routes = {"/train": BETH_FILE, "/validation": BETH_FILE}
    assert load_beth().status == "simulated"
    assert server.requested == ["/train", "/validation", "/test"]
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize("source", ["UCI's files", "Kaggle", "UCI's archive"])
def test_one_kitsune_capture(server, publish, folder, capsys, source):
    publish("kitsune", "os_scan", rows=2)
    singles, (features, labels), (uci, _) = CATALOGUE["kitsune"]["os_scan"].sources
    assert route_of(features).endswith("kitsune/OS%20Scan%2FOS_Scan_dataset.csv")
    assert route_of(singles[0]).endswith("00516/os_scan/OS%20Scan_dataset.csv.gz")
    if source == "UCI's files":
        for link, content in zip(singles, (PACKETS, PACKET_LABELS), strict=True):
            server.routes[route_of(link)] = gzip.compress(content)
    elif source == "Kaggle":
        server.routes[route_of(features)] = zipped({"OS_Scan_dataset.csv": PACKETS})
        server.routes[route_of(labels)] = PACKET_LABELS
    else:
        server.routes[route_of(uci)] = zipped(
            {
                "os_scan/OS_Scan_dataset.csv.gz": gzip.compress(PACKETS),
                "os_scan/OS_Scan_labels.csv.gz": gzip.compress(PACKET_LABELS),
                "mirai/Mirai_dataset.csv.gz": b"another capture",
            }
        )
    get_data("kitsune", capture="OS Scan")
    assert "18 GB" in capsys.readouterr().err.splitlines()[0]
    assert len(files_under(folder)) == 2
    assert (route_of(uci) in server.requested) == (source == "UCI's archive")
    data = load_kitsune("os_scan")
    assert (data.status, data.labels.tolist()) == ("official", [0, 1])


@pytest.mark.parametrize("packets", [3000, 2999])
def test_a_long_capture_is_accepted_only_whole(server, publish, packets):
    publish("kitsune", "os_scan", rows=3000, sources=[[f"{server.url}/x", f"{server.url}/y"]])
    server.routes = {"/x": PACKETS.splitlines(True)[0] * packets, "/y": b"0\n1\n" * 1500}
    with pytest.raises(DataError, match="damaged") if packets < 3000 else nullcontext():
        get_data("kitsune", capture="os_scan")
    status = load_kitsune("os_scan").status
    assert status == ("official" if packets == 3000 else "simulated")


def test_an_npz_file_is_not_taken_for_an_archive_to_unpack(server, publish):
    content = io.BytesIO()
    np.savez(content, X=[[1], [2]], y=[0, 1])
    server.routes["/cardio"] = content.getvalue()
    sources = [[f"{server.url}/cardio"]]
    publish("adbench", "cardio", rows=2, counts={"anomalies": 1}, sources=sources)
    failure = fetch_missing(["adbench"])["adbench"]
    assert "and 36 more" in failure
    assert load_adbench("cardio").status == "official"


def test_get_macrodata_keeps_the_tables_that_came_and_fetches_the_rest_later(
    server, publish, folder, monkeypatch
):
    content = io.BytesIO()
    np.savez(content, train=[[1], [2]], test=[[3], [9]], test_labels=[0, 1])
    table = content.getvalue()
    parts = [CATALOGUE["macrodata"][name] for name in ("ALLPatientData", "ada_prior")]
    monkeypatch.setitem(CATALOGUE, "macrodata", {part.name: part for part in parts})
    routes = [route_of(part.sources[0][0]) for part in parts]
    for part, route in zip(parts, routes, strict=True):
        url = f"{server.url}{route}#sha256={hashlib.sha256(table).hexdigest()}"
        counts = {"training": 2, "anomalies": 1}
        publish("macrodata", part.name, rows=4, counts=counts, sources=[[url]])

    server.routes |= {routes[0]: table, routes[1]: table + b"changed"}
    failed = CliRunner().invoke(app, ["data", "get", "macrodata"])
    assert failed.exit_code != 0
    assert "macrOData ada_prior" in failed.output
    assert "wrong checksum" in failed.output
    assert macrodata_tables() == ("ALLPatientData",)

    new_process()
    server.requested.clear()
    server.routes[routes[1]] = table
    assert CliRunner().invoke(app, ["data", "get", "macrodata"]).exit_code == 0
    assert set(server.requested) == {routes[1]}
    assert files_under(folder) == [f"macrodata/{part.files[0]}" for part in parts]
    train, test = load_macrodata("ada_prior")
    assert (train.status, test.labels.tolist()) == ("official", [0, 1])


def test_large_sets_are_fetched_only_on_request(offer_kdd, server):
    offer_kdd(KDD_FILE)
    assert load_kdd99("full").status == load_kitsune("mirai").status == "simulated"
    assert fetch_missing(["kitsune", "kdd99-full", "uci"]) == {}
    assert server.requested == []
    get_data("kdd99-full")
    assert load_kdd99("full").status == "official"


def test_offline_asks_no_one(offer_kdd, server, monkeypatch):
    offer_kdd(KDD_FILE)
    monkeypatch.setenv("ANOMALYBOOK_OFFLINE", "1")
    assert load_kdd99().status == "simulated"
    with pytest.raises(DataError, match="ANOMALYBOOK_OFFLINE"):
        get_data("kdd99")
    assert server.requested == []


def test_requiring_real_data_says_why_the_download_failed(monkeypatch):
    monkeypatch.setenv("ANOMALYBOOK_REQUIRE_REAL", "1")
    with pytest.raises(DataError, match="404"):
        load_kdd99()


def test_only_get_replaces_an_excerpt_and_the_excerpt_is_kept(offer_kdd, folder):
    offer_kdd(KDD_FILE)
    mine = folder / "kdd99" / "corrected.gz"
    mine.parent.mkdir()
    excerpts = [gzip.compress(RECORDS[: RECORDS.index(b"\n") + 1] * n) for n in (1, 2)]
    for excerpt in excerpts:
        mine.write_bytes(excerpt)
        assert fetch_missing(["kdd99"]) == {}
        assert load_kdd99("corrected").status == "excerpt"
        get_data("kdd99")
        assert load_kdd99("corrected").status == "official"
    assert [path.read_bytes() for path in sorted(mine.parent.glob("*.replaced*"))] == excerpts


def test_a_folder_that_cannot_be_written_to_is_explained(offer_kdd, tmp_path, monkeypatch):
    offer_kdd(KDD_FILE)
    (tmp_path / "file").touch()
    monkeypatch.setenv("ANOMALYBOOK_DATA", str(tmp_path / "file" / "data"))
    assert "cannot be written to" in fetch_missing(["kdd99"])["kdd99"]
    assert load_kdd99().status == "simulated"


@pytest.mark.parametrize(
    ("name", "capture", "message"),
    [
        ("kdd", None, "not one of beth, kdd99"),
        ("kitsune", "worm", "not one of active_wiretap"),
        ("beth", "mirai", "Only kitsune"),
    ],
)
def test_unknown_names_list_the_choices(name, capture, message):
    with pytest.raises(DataError, match=message):
        get_data(name, capture)
