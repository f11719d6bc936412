"""Bring one address's bytes to disk."""

import hashlib
import threading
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
_BUSY = (429, 500, 502, 503, 504)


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
        with suppress(requests.RequestException):
            with suppress(requests.exceptions.SSLError):  # An answer, which `retrieve` explains.
                requests.head(link.url, timeout=ANSWER_SECONDS).close()
            answered.set()

    thread = threading.Thread(target=ask, daemon=True)
    thread.start()
    thread.join(ANSWER_SECONDS)
    return answered.is_set()


def retrieve(link: Link, target: Path, title: str, unfinished: Path) -> None:
    """Download a link, with a progress bar.

    A busy host is asked again. If the host allows it, a broken transfer goes on where it stopped:
    at once or, from the `unfinished` folder, in a later run.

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
        self.url, self.target, self.version, self.received = url, target, "", 0
        self.kept = unfinished / hashlib.sha256(url.encode()).hexdigest()
        target.touch()
        with suppress(FileNotFoundError):  # Moving it claims it from any other process.
            self.kept.replace(target)
            self.version = self.kept.with_suffix(".version").read_text("utf-8")
            self.kept.with_suffix(".version").unlink()
            with suppress(OSError):
                unfinished.rmdir()

    def run(self, title: str) -> None:
        import requests
        from urllib3 import Retry

        retry = Retry(
            connect=0,
            read=False,
            other=0,
            total=RETRIES,
            status_forcelist=_BUSY,
            backoff_factor=FIRST_PAUSE_SECONDS,
            retry_after_max=_LONGEST_PAUSE_SECONDS,
            raise_on_status=False,
        )
        with requests.Session() as session:
            for scheme in ("http://", "https://"):
                session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
            while True:
                self.received = 0
                try:
                    return self._receive(session, title)
                except requests.HTTPError as error:
                    raise ValueError(str(error).partition(" for url")[0]) from error
                except requests.exceptions.SSLError as error:
                    raise ValueError(
                        "its certificate could not be verified, or the secure connection failed; "
                        "behind a proxy, name its certificates in REQUESTS_CA_BUNDLE"
                    ) from error
                except requests.RequestException as error:
                    if self.version and self.received:
                        continue
                    if isinstance(error, requests.Timeout | requests.ConnectionError):
                        raise TimeoutError("it stopped answering") from error
                    raise ValueError("the transfer was cut off") from error

    def _receive(self, session: Any, title: str) -> None:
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
                # A host that sends the same content afresh would do so for ever.
                version = _version(response.headers)
                start, self.version = 0, "" if start and version == self.version else version
            length = response.headers.get("Content-Length", "")
            total = start + int(length) if length.isdigit() else None
            bar = tqdm(None, title, total, False, initial=start, unit="B", unit_scale=True)
            with bar, self.target.open("ab" if start else "wb") as file:
                for chunk in response.iter_content(1 << 16):
                    self.received += file.write(chunk)
                    bar.update(len(chunk))
        self.version = ""
        return None

    def set_aside(self) -> None:
        """Keep what has arrived of an unfinished transfer, if a later one can go on from it."""
        if self.version and self.target.stat().st_size:
            self.kept.parent.mkdir(exist_ok=True)
            self.kept.with_suffix(".version").write_text(self.version, "utf-8")
            self.target.replace(self.kept)


def _version(headers: Any) -> str:
    if headers.get("Accept-Ranges") != "bytes" or "Content-Encoding" in headers:
        return ""
    tag = headers.get("ETag", "")
    return tag if tag.startswith('"') else headers.get("Last-Modified", "")
