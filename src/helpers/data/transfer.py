"""Bring one address's bytes to disk."""

import hashlib
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests
from tqdm import tqdm
from urllib3 import Retry
from urllib3.exceptions import (
    HTTPError,
    InvalidHeader,
    MaxRetryError,
    ProtocolError,
    ReadTimeoutError,
)

TIMEOUT = (4.0, 15.0)  # Seconds to connect, and of silence.
PATIENCE = 120.0  # Seconds that a host may keep this process waiting, over all its files.
_PAUSES = (1, 2, 4, 8)

given_up: dict[str, str] = {}
"""Why a host or an address failed, so that the failure costs this process its wait only once."""

waited: defaultdict[str, float] = defaultdict(float)


def retrieve(urls: Sequence[str], title: str, scratch: Path) -> list[Path]:
    """Return the files that some addresses serve, or raise a ValueError that says why not.

    A file that is in `scratch` already is not asked for again. What a later run can go on from is
    left beside `scratch`: the start of a broken transfer, and the files from a host that was left.
    """
    files = {url: scratch / hashlib.sha256(url.encode()).hexdigest() for url in urls}
    try:
        for url, file in files.items():
            if not file.exists():
                _retrieve(url, title, file)
    except ValueError:
        for url, file in files.items():
            if file.exists() and urlsplit(url).netloc in given_up:
                file.replace(scratch.parent / f".unfinished-{file.name}.whole")
        raise
    return [files[url] for url in urls]


def _retrieve(url: str, title: str, file: Path) -> None:
    folder, kept = (place / f".unfinished-{file.name}" for place in file.parents[:2])
    with suppress(FileNotFoundError):  # Moving it claims it from any other process.
        Path(f"{kept}.whole").replace(file)
        return
    if reason := given_up.get(urlsplit(url).netloc) or given_up.get(url):
        raise ValueError(reason)
    with suppress(FileNotFoundError):
        kept.replace(folder)
    folder.mkdir(exist_ok=True)
    try:
        _persist(url, title, folder)
    finally:
        if _resumable_bytes(folder):
            folder.replace(kept)
    (folder / "content").replace(file)


def _persist(url: str, title: str, folder: Path) -> None:
    """Ask again after each of `_PAUSES`, which any progress renews, while `PATIENCE` lasts.

    urllib3's own retries would cover neither the body nor the host's other files.
    """
    host, failures, most = urlsplit(url).netloc, 0, 0
    while True:
        try:
            return _receive(url, title, folder)
        except (requests.RequestException, HTTPError) as error:
            reason, retries, whole_host = _explained(error)
            broke_off = isinstance(error, HTTPError)
            if broke_off and (size := _resumable_bytes(folder)) > most:
                failures, most = 0, size
                continue
            asked = _asked_pause(error)
            pause = asked or _PAUSES[min(failures, len(_PAUSES) - 1)]
            if failures < retries:
                silent = isinstance(error, requests.ReadTimeout | ReadTimeoutError)
                waited[host] += pause + TIMEOUT[1] * silent
            if failures >= retries or waited[host] > PATIENCE:
                reason += f"; it asks for a pause of {asked:,.0f} s" * bool(asked)
                given_up[host if whole_host or waited[host] > PATIENCE else url] = reason
                raise ValueError(reason) from error
        print(f"{host}: {reason}. Asking again in {pause:.0f} s.", file=sys.stderr)
        time.sleep(pause)
        failures += 1


def _receive(url: str, title: str, folder: Path) -> None:
    """Fill ``content``. While it is resumable, ``version`` holds the host's name for the whole."""
    content, version, start = folder / "content", folder / "version", _resumable_bytes(folder)
    headers = {"Range": f"bytes={start}-", "If-Range": version.read_text()} if start else {}
    headers["Accept-Encoding"] = "identity"
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT) as response:
        if start and response.status_code == 416:
            version.unlink()
            raise ProtocolError("The host has no such bytes, so the transfer starts afresh.")
        response.raise_for_status()
        if response.status_code != 206:
            start = content.write_bytes(b"")
            version.write_text(_version(response.headers))
        whole = response.headers.get("Content-Range", "").rpartition("/")[2]
        total = int(whole) if whole.isdigit() else response.raw.length_remaining
        bar = tqdm(desc=title, total=total, initial=start, leave=False, unit="B", unit_scale=True)
        with bar, content.open("ab") as file:
            for chunk in response.raw.stream(decode_content=True):
                bar.update(file.write(chunk))
    if whole.isdigit() and content.stat().st_size < int(whole):
        raise ProtocolError("Only a part of the range was sent.")
    version.unlink(missing_ok=True)


def _version(headers: Any) -> str:
    if headers.get("Accept-Ranges") != "bytes" or "Content-Encoding" in headers:
        return ""
    tag = headers.get("ETag", "")
    return tag if tag.startswith('"') else headers.get("Last-Modified", "")


def _resumable_bytes(folder: Path) -> int:
    version = folder / "version"
    return (folder / "content").stat().st_size if version.exists() and version.read_text() else 0


def _asked_pause(error: Exception) -> float:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        with suppress(InvalidHeader):
            return Retry().get_retry_after(error.response.raw) or 0
    return 0


def _explained(error: Exception) -> tuple[str, int, bool]:
    """Return a failure in words, how often to ask again, and whether the whole host has it."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        status = error.response.status_code
        passes = status == 429 or status >= 500
        return str(error).partition(" for url")[0], len(_PAUSES) * passes, status in (429, 503)
    if isinstance(error, requests.exceptions.SSLError):
        advice = "behind a proxy, name its certificates in REQUESTS_CA_BUNDLE"
        return f"its certificate could not be verified, or TLS failed; {advice}", 0, True
    if error.args and isinstance(error.args[0], MaxRetryError):  # No connection was made.
        return "it cannot be reached", 1, True
    silent = isinstance(error, requests.ReadTimeout | ReadTimeoutError)
    return "it does not answer" if silent else "the transfer was cut off", len(_PAUSES), False
