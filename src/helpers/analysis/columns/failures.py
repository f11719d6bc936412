"""Tell from its status or its message that an event failed, and what kind of attempt it was."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from helpers.analysis.columns.names import Hint
from helpers.arrays import BoolArray
from helpers.data.tables import Rows
from helpers.data.tables.arrays import matches

UNUSUAL = "rows with an unusual outcome"
FAILURES = ("failed logins", "failed connections", "failed requests", "failures", UNUSUAL)

# Whole words or their starts, so that a user called Fallon does not fail.
_FAILED = (
    r"(?:^|[^\pL/])(?:(?:fail(?:ed|ure|s)?|deny|denied|block(?:ed|ing)?|drop(?:ped)?|locked|bad|ko"
    r"|fallo|falha|falhou|negado|negato|wrong)(?:$|\PL)|invalid|reject|refus|unauthori[sz]ed"
    r"|forbidden|incorrect|declin|nxdomain|fehlgeschlagen|fehlschlag|gescheitert|verweigert"
    r"|abgelehnt|ungültig|falsch|[ée]chec|échou|falli[dt]|denegad|rechaz|rifiut|mislukt|geweigerd"
    r"|nieudan|odmow|misslyck|başarısız|неуда|отказ)|失败|失敗|拒绝|拒否|阻断|실패|거부"
)
_ERROR = r"(?:error|fehler|erreur|err[oó]|fout|błąd|ошибка|错误|エラー|오류).*"
_LOGIN = (
    r"passwor|log ?[io]n|sign.?in|anmeld|kennwort|connexion|mot de passe|contraseña|sesión|senha"
    r"|aanmeld|logowan|вход|парол|登录|密码|ログイン|ログオン|로그인"
)
_NO_ERROR = r"|0|0x0+|none|ok|false|null|n/?a|other\.?|no ?error|success"


def failures_in(
    rows: Rows, outcomes: Sequence[str], usual: Mapping[str, str]
) -> pa.DictionaryArray:
    """Return one of `FAILURES` for each row that failed, or lacks a column's `usual` value."""
    kinds = np.full(len(rows), len(FAILURES), dtype=np.int8)
    for name in outcomes:
        cells = rows.categories(name)
        others = [usual[name], ""] if name in usual else cells.dictionary
        unusual = ~np.asarray(pc.is_in(cells.dictionary, pa.array(others)))
        tests = [*_failed(name, cells.dictionary), unusual]
        said = np.select(tests, range(len(FAILURES)), len(FAILURES))
        if (said < len(FAILURES)).any():
            kinds = np.minimum(
                kinds, said[cells.indices.to_numpy()], dtype=np.int8, casting="unsafe"
            )
    return pa.DictionaryArray.from_arrays(kinds, pa.array(FAILURES), mask=kinds == len(FAILURES))


def _failed(name: str, values: pa.Array) -> list[BoolArray]:
    words = pc.replace_substring_regex(values, r"([a-z])([A-Z])", r"\1 \2")

    def holding(pattern: str) -> BoolArray:
        return np.asarray(pc.match_substring_regex(words, f"(?i){pattern}"))

    def being(pattern: str, hint: Hint | None = None) -> BoolArray:
        return np.asarray(matches(values, f"(?i){pattern}")) & (hint is None or hint.fits(name))

    failed = holding(_FAILED) | being(_ERROR) | being("false|f|no|0", Hint.SUCCESS)
    failed |= ~being(_NO_ERROR) & Hint.ERROR.fits(name)
    logins = being("4625|4771", Hint.ACTION)  # Windows' events.
    if failed.any():
        logins |= failed & (holding(_LOGIN) | Hint.LOGIN.fits(name))
    connections = being("S0|REJ|RSTOS0", Hint.RESULT) | (failed & holding(r"\b(block|drop|deny\b)"))
    return [logins, connections, being(r"[45]\d\d", Hint.RESULT), failed]
