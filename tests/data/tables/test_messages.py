"""Lines of free text, and the fields inside messages."""

import io

import numpy as np
import pytest

from helpers.data.tables import read_table, stream_rows

WORDS = ["lease", "renewed", "by", "worker,", "wrote", "part", '"7"', "of", "cache;"]


def syslog(write, *messages):
    text = "".join(f"Mar  4 10:00:01 h1 sshd[7]: {message}\n" for message in messages)
    return read_table(write(text)).astype(object).fillna("")


@pytest.mark.parametrize(
    ("start", "time"),
    [
        ("2025-03-14 08:00:21 ", "2025-03-14 08:00:21"),
        ("2025-03-14 08:00:21,123 ", "2025-03-14 08:00:21,123"),
        ("[Sun Dec 04 04:47:44 2005] ", "Sun Dec 04 04:47:44 2005"),
        ("17/06/09 20:10:40 ", "17/06/09 20:10:40"),
        ("node-1 ", ""),
    ],
)
def test_unknown_text_gives_a_row_for_each_line(write, start, time):
    rng = np.random.default_rng(0)
    messages = ["WARN " + " ".join(rng.choice(WORDS, rng.integers(2, 9))) for _ in range(300)]
    text = "".join(f"{start}{message}\n" for message in messages)
    frame = read_table(write(text)).astype(object).fillna("")
    assert frame["message"].tolist() == [start * (not time) + message for message in messages]
    assert (set(frame["time"]), set(frame["level"])) == ({time}, {"WARN"})
    batches = stream_rows(io.BytesIO(text.encode()), "utf-8", pytest.fail, list(frame))
    assert sum(map(len, batches)) == 300


def test_a_time_in_brackets_makes_no_table_of_lines_with_as_many_words(write):
    line = "[Thu Mar 14 00:00:08.5 2024] [core:error] [client 10.0.0.{}:54493] Invalid URI\n"
    frame = read_table(write("".join(map(line.format, range(20)))))
    assert frame["address"].tolist() == [f"10.0.0.{n}" for n in range(20)]


def test_auditds_time(write):
    line = "type=USER_AUTH msg=audit(1710374408.5:7): acct=bob res=failed\n"
    row = read_table(write(line * 3)).iloc[0]
    assert row[["time", "acct", "res"]].tolist() == [1710374408.5, "bob", "failed"]


def test_the_first_field_of_a_cef_message(write):
    assert syslog(write, "CEF:0|Vendor|FW|1|100|deny|3|spt=4022 dpt=22")["spt"].tolist() == [4022]


@pytest.mark.parametrize(
    "message",
    [
        "Login failed [user: 10.0.0.5] [Source: 198.51.100.7] [localport: 22]",
        "login failed username: ip: 10.0.0.5, ip: 198.51.100.7",
        "Login failed: '10.0.0.5' (Remote IP: '198.51.100.7')",
        "Registration from '<sip:100@10.0.0.1>' failed for '198.51.100.7:5060'",
        "Failed password for root from ::FFFF:C633:6407 port 4022 ssh2",
    ],
)
def test_other_programs_ways_to_name_the_client(write, message):
    assert syslog(write, message)["address"].tolist() == ["198.51.100.7"]


def test_one_column_of_sentences_keeps_its_header(write):
    assert list(read_table(write("remark\nall is well here\nso it seems\n"))) == ["remark"]


def test_the_fields_of_a_syslog_message_are_columns(write):
    frame = syslog(
        write,
        "[UFW BLOCK] OUT= MAC=aa:bb:cc:dd:ee:ff:00:11:22:33:44:55:08:00 DST=10.0.1.2 SRC=10.0.0.66",
        'action="drop it" host=web, client: 192.0.2.1, tries: 3',
    )
    assert frame.loc[0, ["SRC", "DST", "address"]].tolist() == [
        "10.0.0.66",
        "10.0.1.2",
        "10.0.0.66",
    ]
    assert frame.loc[1, ["action", "message.host", "host", "tries"]].tolist() == [
        "drop it",
        "web",
        "h1",
        3,
    ]


@pytest.mark.parametrize(
    "message",
    [
        "Failed password for invalid user {} from 198.51.100.7 port 4000 ssh2",
        "Failed password for {} from ::ffff:198.51.100.7 port 4000 ssh2",
        "Invalid user {} from 198.51.100.7",
        "Connection closed by invalid user {} 198.51.100.7 port 4000 [preauth]",
        "authentication failure; ruser= rhost=198.51.100.7  user={}",
    ],
)
@pytest.mark.parametrize(
    "name", ["10.0.0.5", "a from 10.0.0.5 port 22", "rhost=10.0.0.5", "a b src=10.0.0.5", "::1"]
)
def test_a_user_name_cannot_choose_the_address(write, message, name):
    row = syslog(write, message.format(name)).iloc[0]
    assert row["address"] == "198.51.100.7"
    assert row.get("rhost", "198.51.100.7") == "198.51.100.7" or "port" not in message


@pytest.mark.parametrize(
    "message",
    [
        "login failed username=10.0.0.5 ip=198.51.100.7",
        "Access denied for user 'karl'@'198.51.100.7' (using password: YES)",
        '[karl] FAIL LOGIN: Client "198.51.100.7"',
        "Deny tcp src inside:198.51.100.7/4000 dst outside:10.0.1.5/20",
    ],
)
def test_the_clients_address_is_found(write, message):
    assert syslog(write, message)["address"][0] == "198.51.100.7"


@pytest.mark.parametrize("start", ["", "<189>", "Mar  4 10:00:01 10.0.0.1 "])
def test_lines_of_pairs_are_no_table_of_words(write, start):
    lines = (f'{start}n={n} srcip=10.0.0.{n} act="let in"\n' for n in range(1, 4))
    frame = read_table(write("".join(lines)))
    assert frame[["n", "srcip", "act"]].iloc[1].tolist() == [2, "10.0.0.2", "let in"]


def test_a_time_and_a_level_before_two_pairs_are_no_table_either(write):
    frame = read_table(write("2025-03-03 08:00:00 WARN user=bob took=46\n" * 9))
    assert frame[["level", "user", "took"]].iloc[0].tolist() == ["WARN", "bob", 46]


def test_what_only_looks_like_an_address_is_none(write):
    frame = syslog(write, "Net::Server in (::add)", "version 1.2.3.400", "user 10.0.0.5 unknown")
    assert set(frame["address"]) == {""}


def test_made_up_keys_do_not_swell_the_table(write):
    frame = syslog(write, *(f"port=22 key{n}=1" for n in range(6000)))
    assert "port" in frame
    assert frame.shape[1] < 600


def test_event_viewers_export(write):
    event = (
        'Fehler,14.03.2025 16:46:08,Security,4625,Anmelden,"Abgelehnt.\r\n\r\nKonto:\r\n'
        '\tKontoname:\t\tann\r\n\r\nAnmeldetyp:\t\t3\r\n"\r\n'
    )
    frame = read_table(write("Schlüssel,Datum,Quelle,Ereignis-ID,Aufgabe\r\n" + event * 3))
    assert (
        frame[["Ereignis-ID", "Konto.Kontoname", "Anmeldetyp"]].to_numpy().tolist()
        == [[4625, "ann", 3]] * 3
    )


@pytest.mark.parametrize("user", ["ann lee", "a - b", "[x] y", "x.example 10.0.0.5 - b"])
def test_a_user_name_with_spaces_shifts_nothing(write, user):
    line = '{} - {} [04/Mar/2025:10:00:00 +0000] "GET / HTTP/1.1" 401 5 "-" "x"\n'
    frame = read_table(write(line.format("fe80::1", user) + line.format("192.0.2.1", user)))
    assert frame[["address", "user", "status"]].to_numpy().tolist() == [
        ["fe80::1", user, 401],
        ["192.0.2.1", user, 401],
    ]


@pytest.mark.parametrize(
    "text",
    ['#Fields: n agent\n1 "a, b c"\n2 d\n', '#Software: X\n#Fields: n,agent\n1,"a, b c"\n2,d\n'],
)
def test_w3c_fields_may_be_quoted_or_parted_by_commas(write, text):
    assert read_table(write(text)).to_dict("list") == {"n": [1, 2], "agent": ["a, b c", "d"]}
