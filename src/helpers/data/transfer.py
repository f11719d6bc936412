"""Bring one address's bytes to disk."""

import hashlib
import re
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from tqdm import tqdm

from helpers.data.catalogue import Link

ANSWER_SECONDS = 6.0
STALL_SECONDS = 15.0
RETRIES = 4
FIRST_PAUSE_SECONDS = 1.0

_LONGEST_PAUSE_SECONDS = 60


def host_of(link: Link) -> str:
    """Return the host, with its port, that serves a link."""
    return urlsplit(link.url).netloc


def answers(link: Link) -> bool:
    """Return whether the link's host gives any answer within `ANSWER_SECONDS`.

    A socket's timeout does not cover looking the name up, and starts again for each of the host's
    addresses, so the limit is kept from outside a thread.
    """
    import requests  # Slow to import and seldom needed.

    answered = threading.Event()

    def ask() -> None:
        try:
            requests.head(link.url, timeout=ANSWER_SECONDS).close()
        except requests.RequestException as error:
            # To hang up, or to show a bad certificate, is an answer that `retrieve` deals with.
            if not (isinstance(error, requests.exceptions.SSLError) or _hung_up(error)):
                return
        answered.set()

    thread = threading.Thread(target=ask, daemon=True)
    thread.start()
    thread.join(ANSWER_SECONDS)
    return answered.is_set()


def retrieve(link: Link, target: Path, title: str, unfinished: Path) -> None:
    """Download a link, with a progress bar.

    A host that is busy, or breaks off, is asked again. If it allows that, a broken transfer goes on
    where it stopped: at once or, from the `unfinished` folder, in a later run.

    Raises a TimeoutError if the host stops answering, and a ValueError for a bad answer.
    """
    transfer = _Transfer(link.url, target, unfinished)
    try:
        transfer.run(title)
    finally:
        transfer.set_aside()
    with target.open("rb") as file:
        if file.read(200).lstrip().startswith(b"<"):
            raise ValueError("it sent a web page, not data")
        file.seek(0)
        if link.sha256 and hashlib.file_digest(file, "sha256").hexdigest() != link.sha256:
            raise ValueError("the file it sent has the wrong checksum")


class _Transfer:
    """One file on its way. `version` is the host's name for its content, while it can resume."""

    def __init__(self, url: str, target: Path, unfinished: Path) -> None:
        self.url, self.target, self.version = url, target, ""
        self.kept = unfinished / hashlib.sha256(url.encode()).hexdigest()
        target.touch()
        with suppress(FileNotFoundError):  # Moving it claims it from any other process.
            self.kept.replace(target)
            self.version = self.kept.with_suffix(".version").read_text("utf-8")
            self.kept.with_suffix(".version").unlink()
            with suppress(OSError):
                unfinished.rmdir()

    def run(self, title: str) -> None:
        """Try until `RETRIES` further attempts in a row have brought nothing new."""
        import requests

        failures = most = 0
        with requests.Session() as session:
            while True:
                try:
                    return self._receive(session, title)
                except requests.RequestException as error:
                    size = self.target.stat().st_size if self.version else 0
                    if size > most:
                        failures, most = 0, size
                        continue
                    if failures == RETRIES or not _may_pass(error):
                        raise _explained(error) from error
                    time.sleep(_pause(error.response, failures))
                    failures += 1

    def _receive(self, session: Any, title: str) -> None:
        import requests

        start = self.target.stat().st_size if self.version else 0
        headers = {"Range": f"bytes={start}-", "If-Range": self.version} if start else {}
        headers["Accept-Encoding"] = "identity"
        timeout = ANSWER_SECONDS, STALL_SECONDS
        with session.get(self.url, headers=headers, stream=True, timeout=timeout) as response:
            if start and response.status_code == 416:  # It has no such bytes, so start afresh.
                self.version = ""
                return self._receive(session, title)
            response.raise_for_status()
            if response.status_code != 206:
                start, self.version = 0, _version(response.headers)
            length = response.headers.get("Content-Length", "")
            whole = response.headers.get("Content-Range", "").rpartition("/")[2]
            total = (
                int(whole) if whole.isdigit() else start + int(length) if length.isdigit() else None
            )
            bar = tqdm(None, title, total, False, initial=start, unit="B", unit_scale=True)
            with bar, self.target.open("ab" if start else "wb") as file:
                for chunk in response.iter_content(1 << 16):
                    bar.update(file.write(chunk))
        if whole.isdigit() and self.target.stat().st_size < int(whole):
            raise requests.exceptions.ChunkedEncodingError("Only a part of the range was sent.")
        self.version = ""
        return None

    def set_aside(self) -> None:
        """Keep what has arrived of an unfinished transfer, if a later one can go on from it."""
        if self.version and self.target.stat().st_size:
            self.kept.parent.mkdir(exist_ok=True)
            self.kept.with_suffix(".version").write_text(self.version, "utf-8")
            self.target.replace(self.kept)


def _hung_up(error: Exception) -> bool:
    from urllib3.exceptions import ProtocolError

    return any(isinstance(cause, ProtocolError) for cause in error.args)


def _may_pass(error: Any) -> bool:
    """Whether the host is busy or broke off. Silence has been waited for long enough already."""
    import requests

    if error.response is not None:
        return bool(error.response.status_code == 429 or error.response.status_code >= 500)
    return _hung_up(error) or isinstance(error, requests.exceptions.ChunkedEncodingError)


def _pause(response: Any, failures: int) -> float:
    """Return the seconds that the host asks for, or else twice as many as the last time."""
    asked = "" if response is None else response.headers.get("Retry-After", "")
    seconds = (
        float(asked) if re.fullmatch(r"\d+(\.\d+)?", asked) else FIRST_PAUSE_SECONDS * 2**failures
    )
    return min(seconds, _LONGEST_PAUSE_SECONDS)


def _explained(error: Exception) -> Exception:
    import requests

    if isinstance(error, requests.HTTPError):
        return ValueError(str(error).partition(" for url")[0])
    if isinstance(error, requests.exceptions.SSLError):
        return ValueError(
            "its certificate could not be verified, or the secure connection failed; "
            "behind a proxy, name its certificates in REQUESTS_CA_BUNDLE"
        )
    if isinstance(error, requests.Timeout | requests.ConnectionError):
        return TimeoutError("it stopped answering")
    return ValueError("the transfer was cut off")


def _version(headers: Any) -> str:
    if headers.get("Accept-Ranges") != "bytes" or "Content-Encoding" in headers:
        return ""
    tag = headers.get("ETag", "")
    return tag if tag.startswith('"') else headers.get("Last-Modified", "")
