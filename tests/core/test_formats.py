"""Formats are checked only on request, and never silently skipped then."""

import datetime
import ipaddress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hardwall import compile_schema, validate
from hardwall.core.schema.formats import FORMATS, KNOWN_FORMATS, UNCHECKED_FORMATS

EXAMPLES = {
    "date": (
        ["2024-02-29", "2000-02-29"],
        ["2025-02-29", "1900-02-29", "2025-4-01", "２025-01-01"],
    ),
    "time": (
        ["14:30:00Z", "14:30:00.25-06:00", "00:59:60+01:00"],
        ["14:30:00", "24:00:00Z", "12:00:60Z", "14:30:00.Z", "14:30:00+24:00", "Z"],
    ),
    "date-time": (
        ["2025-03-31t14:30:00z"],
        ["2025-03-31 14:30:00Z", "2025-03-31T14:30Z", "2025-03-31"],
    ),
    "duration": (["P3DT12H", "P2W", "PT90M"], ["P", "P1DT", "P1H", "P1D1D", "P1M1", "PM", "P1W2D"]),
    "email": (
        ["ines+shop@example.com", '"a b"@[192.0.2.1]'],
        ["ines", "a@b@c", "a..b@c", '"a"b"@c', "a@-c"],
    ),
    "hostname": (
        ["shop.example.com", "a" * 63],
        ["", "a..b", "-a", "a_b", "a" * 64, "a." * 127 + "a"],
    ),
    "ipv4": (["192.0.2.1"], ["192.0.2", "192.0.2.256", "192.0.2.01", "1" * 5000 + ".1.1.1"]),
    "ipv6": (["2001:db8::1", "::ffff:192.0.2.1"], ["1::2::3", "192.0.2.1", "::1%eth0", ":::"]),
    "uri": (
        ["https://u:p@example.com:8/a%20b?q=/#f", "urn:a:b", "x://[::1]:8"],
        ["/page", "example.com", "x://a b", "x://a:b", "x:%2", "x:a#b#c"],
    ),
    "uri-reference": (["", "../a?b", "//example.com"], ["a b", ":a", "é"]),
    "uuid": (
        ["3F2B8C1E-7d4a-4e9b-a6c5-0d1e2f3a4b5c"],
        ["3f2b8c1e7d4a4e9ba6c50d1e2f3a4b5c", "3f2b8c1e-7d4a-4e9b-a6c5-0d1e2f3a4b5g"],
    ),
    "json-pointer": (["", "/a~0/~1"], ["a", "/~", "/~2"]),
}


def accepts(name, text):
    return validate(text, {"format": name}, formats=True) == []


def parses(parse, text):
    try:
        parse(text)
    except ValueError:
        return False
    return True


@pytest.mark.parametrize("name", KNOWN_FORMATS.split())
def test_examples(name):
    valid, invalid = EXAMPLES[name]
    assert [text for text in valid + invalid if accepts(name, text)] == valid


@given(st.integers(1, 2400), st.integers(0, 13), st.sampled_from([0, 1, 28, 29, 30, 31, 32]))
def test_dates_agree_with_datetime(year, month, day):
    text = f"{year:04}-{month:02}-{day:02}"
    assert accepts("date", text) == parses(datetime.date.fromisoformat, text)


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from(["", "1", "fF", "0", "12345", "192.0.2.1"]), max_size=9).map(":".join)
)
def test_ipv6_agrees_with_ipaddress(text):
    assert accepts("ipv6", text) == parses(ipaddress.IPv6Address, text)


def test_formats_are_off_by_default_and_apply_only_to_text():
    assert validate("soon", {"format": "date"}) == []
    assert validate(7, {"format": "date"}, formats=True) == []
    [violation] = validate("soon", {"format": "date"}, formats=True)
    assert (
        violation["message"]
        == 'The value must be a date such as 2025-03-31, but it is the text "soon".'
    )


def test_a_format_outside_the_standard_is_an_annotation():
    assert accepts("int64", "anything")


@pytest.mark.parametrize("name", UNCHECKED_FORMATS.split())
def test_a_standard_format_that_cannot_be_checked_is_refused(name):
    assert validate("x", {"format": name}) == []
    with pytest.raises(ValueError, match="cannot be checked"):
        compile_schema({"format": name}, formats=True)


@pytest.mark.parametrize("name", sorted(FORMATS))
def test_a_format_left_out_of_a_snippet_is_never_ignored(monkeypatch, name):
    monkeypatch.delitem(FORMATS, name)
    with pytest.raises(ValueError, match="paste/full/"):
        compile_schema({"format": name}, formats=True)
