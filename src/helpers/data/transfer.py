"""Bring one address's bytes to disk."""

import hashlib
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from tqdm import tqdm
from urllib3 import Retry
from urllib3.exceptions import HTTPError, InvalidHeader, ProtocolError, ReadTimeoutError

TIMEOUT = (4.0, 15.0)  # Seconds to connect, and of silence.
_LONGEST_PAUSE = 60
_BUSY = (429, 503)

given_up: dict[str, str] = {}
"""Why a host or an address failed, so that the failure costs this process its wait only once."""


class _AnnouncedRetry(Retry):
    def sleep(self, response: Any = None) -> None:
        seconds = self.get_backoff_time()
        with suppress(InvalidHeader):
            seconds = min((response and self.get_retry_after(response)) or seconds, _LONGEST_PAUSE)
        cause = f"status {response.status}" if response else "a failed connection"
        if seconds:
            print(f"Asking again in {seconds:.0f} s, after {cause}.", file=sys.stderr)
        time.sleep(seconds)


RETRY = _AnnouncedRetry(
    total=4,
    connect=1,
    other=0,
    backoff_factor=1,
    status_forcelist={*_BUSY, *range(500, 600)},
    raise_on_status=False,
)


def retrieve(url: str, title: str, scratch: Path) -> Path:
    """Return the file that an address serves, or raise a ValueError that says why not.

    A file that is in `scratch` already is not asked for again. The start of a broken transfer is
    left beside `scratch`, if the host allows a later run to go on from it.
    """
    host, file = urlsplit(url).netloc, scratch / hashlib.sha256(url.encode()).hexdigest()
    if file.exists():
        return file
    if reason := given_up.get(host) or given_up.get(url):
        raise ValueError(reason)
    folder, kept = (place / f".unfinished-{file.name}" for place in (scratch, scratch.parent))
    with suppress(FileNotFoundError):  # Moving it claims it from any other process.
        kept.replace(folder)
    folder.mkdir(exist_ok=True)
    try:
        _persist(url, title, folder)
    except (requests.RequestException, HTTPError) as error:
        reason, whole_host = _explained(error)
        given_up[host if whole_host else url] = reason
        raise ValueError(reason) from error
    finally:
        if _resumable_bytes(folder):
            folder.replace(kept)
    return (folder / "content").replace(file)


def _persist(url: str, title: str, folder: Path) -> None:
    """Apply `RETRY` to the body too, which urllib3 does not. Any progress renews it."""
    retry, most = RETRY, 0
    with requests.Session() as session:
        session.mount("http://", HTTPAdapter(max_retries=RETRY))
        session.mount("https://", HTTPAdapter(max_retries=RETRY))
        while True:
            try:
                return _receive(session, url, title, folder)
            except (ProtocolError, ReadTimeoutError) as error:
                if (size := _resumable_bytes(folder)) > most:
                    retry, most = RETRY, size
                else:
                    retry = retry.increment("GET", url, error=error)
                    retry.sleep()


def _receive(session: requests.Session, url: str, title: str, folder: Path) -> None:
    """Fill ``content``. While it is resumable, ``version`` holds the host's name for the whole."""
    content, version, start = folder / "content", folder / "version", _resumable_bytes(folder)
    headers = {"Range": f"bytes={start}-", "If-Range": version.read_text()} if start else {}
    headers["Accept-Encoding"] = "identity"
    with session.get(url, headers=headers, stream=True, timeout=TIMEOUT) as response:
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


def _explained(error: Exception) -> tuple[str, bool]:
    """Return a failure in words, and whether the host's other files would meet it too."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return str(error).partition(" for url")[0], error.response.status_code in _BUSY
    if isinstance(error, requests.exceptions.SSLError):
        advice = "behind a proxy, name its certificates in REQUESTS_CA_BUNDLE"
        return f"its certificate could not be verified, or TLS failed; {advice}", True
    if isinstance(error, requests.ConnectionError) or isinstance(error.__cause__, ReadTimeoutError):
        return "it does not answer", True
    return "the transfer was cut off", False
