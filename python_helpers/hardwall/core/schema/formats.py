"""The `format` keyword, and a test for each format that can be checked."""

from typing import Any

from hardwall.core.schema.faults import Check, new_rule
from hardwall.core.schema.parts import LEFT_OUT_OF_SNIPPET, Part, keyword_error, schema_error
from hardwall.core.values import UNCHANGED

# `not text.strip(characters)` is the quick way to ask whether a text holds only those characters.
FORMAT_DIGITS = "0123456789"
FORMAT_HEX = FORMAT_DIGITS + "abcdefABCDEF"
FORMAT_ALPHANUMERIC = FORMAT_DIGITS + "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
FORMAT_URI_PLAIN = FORMAT_ALPHANUMERIC + "-._~!$&'()*+,;=%"
# Gives the shape of a text: "2025-03-31" becomes "0000-00-00".
FORMAT_DIGIT_SHAPES = UNCHANGED | str.maketrans(FORMAT_DIGITS, "0" * 10)


def is_date_format(text: str) -> bool:
    if text.translate(FORMAT_DIGIT_SHAPES) != "0000-00-00":
        return False
    year, month, day = int(text[:4]), int(text[5:7]), int(text[8:])
    leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    days = 28 + leap if month == 2 else 30 if month in (4, 6, 9, 11) else 31
    return 1 <= month <= 12 and 1 <= day <= days


def is_time_format(text: str) -> bool:
    text = text[:-1] + "+00:00" if text.endswith(("Z", "z")) else text
    shape = text.translate(FORMAT_DIGIT_SHAPES)
    fraction = shape[8:-6]
    if shape[:8] + shape[8:][-6:] not in ("00:00:00+00:00", "00:00:00-00:00"):
        return False
    if fraction and not (fraction.startswith(".0") and fraction.rstrip("0") == "."):
        return False
    hour, minute, second, zone_hour, zone_minute = *text[:8].split(":"), *text[-5:].split(":")
    if second == "60":  # A leap second falls only in the last minute of a UTC day.
        offset = int(text[-6] + zone_hour) * 60 + int(text[-6] + zone_minute)
        second = "59" if (int(hour) * 60 + int(minute) - offset) % 1440 == 1439 else second
    return max(hour, zone_hour) < "24" and max(minute, second, zone_minute) < "60"


def is_date_time_format(text: str) -> bool:
    return text[10:11] in ("T", "t") and is_date_format(text[:10]) and is_time_format(text[11:])


def is_duration_format(text: str) -> bool:
    def has_units(part: str, order: str) -> bool:
        shape = part.translate(FORMAT_DIGIT_SHAPES)
        units = shape.replace("0", "")
        numbered = bool(units) and all("0" + unit in shape for unit in units)
        return numbered and units in order and shape[-1] != "0"

    days, has_time, time = text[1:].partition("T")
    if not has_time:
        return text.startswith("P") and (has_units(days, "YMD") or has_units(days, "W"))
    return text.startswith("P") and (not days or has_units(days, "YMD")) and has_units(time, "HMS")


def is_hostname_format(text: str) -> bool:
    if len(text) > 253 or text.strip(FORMAT_ALPHANUMERIC + "-."):
        return False
    return all(0 < len(label) < 64 and label == label.strip("-") for label in text.split("."))


def is_ipv4_format(text: str) -> bool:
    parts = text.split(".")
    if len(parts) != 4 or len(text) > 15 or text.strip(FORMAT_DIGITS + "."):
        return False
    return all(part and int(part) < 256 and part == str(int(part)) for part in parts)


def is_ipv6_format(text: str) -> bool:
    head, _, last = text.rpartition(":")
    left, gap, right = (head + ":0:0" if is_ipv4_format(last) else text).partition("::")
    groups = [group for side in (left, right) if side for group in side.split(":")]
    fits = len(groups) < 8 if gap else len(groups) == 8
    return fits and all(0 < len(group) < 5 and not group.strip(FORMAT_HEX) for group in groups)


def is_email_format(text: str) -> bool:
    name, _, domain = text.rpartition("@")
    if len(name) > 1 and name[0] == name[-1] == '"':
        bare = name[1:-1].replace("\\\\", "").replace('\\"', "")
        named = name.isascii() and name.isprintable() and '"' not in bare and bare[-1:] != "\\"
    else:
        named = all(name.split(".")) and not name.strip(
            FORMAT_ALPHANUMERIC + ".!#$%&'*+-/=?^_`{|}~"
        )
    if domain.startswith("[") and domain.endswith("]"):
        is_six = domain[1:6].lower() == "ipv6:"
        return named and (is_ipv6_format(domain[6:-1]) if is_six else is_ipv4_format(domain[1:-1]))
    return named and is_hostname_format(domain)


def is_uri_authority(text: str) -> bool:
    user, _, host = text.rpartition("@")
    if ":" in host and not host.endswith("]"):
        host, _, port = host.rpartition(":")
        if port.strip(FORMAT_DIGITS):
            return False
    literal = host.startswith("[") and host.endswith("]") and is_ipv6_format(host[1:-1])
    return (literal or not host.strip(FORMAT_URI_PLAIN)) and not user.strip(FORMAT_URI_PLAIN + ":")


def is_uri_reference_format(text: str) -> bool:
    if any(len(part) < 2 or part[:2].strip(FORMAT_HEX) for part in text.split("%")[1:]):
        return False
    rest, _, fragment = text.partition("#")
    rest, _, query = rest.partition("?")
    if ":" in rest.partition("/")[0]:
        scheme, _, rest = rest.partition(":")
        if not scheme[:1].isalpha() or scheme.strip(FORMAT_ALPHANUMERIC + "+-."):
            return False
    if rest.startswith("//"):
        authority, _, rest = rest[2:].partition("/")
        if not is_uri_authority(authority):
            return False
    return not (rest + query + fragment).strip(FORMAT_URI_PLAIN + ":@/?")


def is_uri_format(text: str) -> bool:
    has_scheme = text.lstrip(FORMAT_ALPHANUMERIC + "+-.").startswith(":")
    return has_scheme and is_uri_reference_format(text)


def is_uuid_format(text: str) -> bool:
    return [*map(len, text.split("-"))] == [8, 4, 4, 4, 12] and not text.strip(FORMAT_HEX + "-")


def is_pointer_format(text: str) -> bool:
    return text[:1] in ("", "/") and all(part[:1] in ("0", "1") for part in text.split("~")[1:])


FORMATS = {
    "date": (is_date_format, "a date such as 2025-03-31"),
    "time": (is_time_format, "a time with its zone, such as 14:30:00Z"),
    "date-time": (is_date_time_format, "a date and time such as 2025-03-31T14:30:00Z"),
    "duration": (is_duration_format, "a duration such as P3DT12H"),
    "email": (is_email_format, "an e-mail address"),
    "hostname": (is_hostname_format, "a host name such as shop.example.com"),
    "ipv4": (is_ipv4_format, "an IPv4 address such as 192.0.2.1"),
    "ipv6": (is_ipv6_format, "an IPv6 address such as 2001:db8::1"),
    "uri": (is_uri_format, "a full address such as https://example.com/page"),
    "uri-reference": (is_uri_reference_format, "an address such as /page or https://example.com"),
    "uuid": (is_uuid_format, "a UUID such as 3f2b8c1e-7d4a-4e9b-a6c5-0d1e2f3a4b5c"),
    "json-pointer": (is_pointer_format, "a JSON Pointer such as /items/0"),
}
KNOWN_FORMATS = (
    "date time date-time duration email hostname ipv4 ipv6 uri uri-reference uuid json-pointer"
)
UNCHECKED_FORMATS = (
    "idn-email idn-hostname iri iri-reference uri-template regex relative-json-pointer"
)


def format_keyword(part: Part, keyword: str, name: Any) -> Check | None:
    if not isinstance(name, str):
        raise keyword_error(part, keyword, 'the name of a format, such as "date"')
    if not part["job"]["formats"]:
        return None
    if name in FORMATS:
        test, words = FORMATS[name]
        rule = new_rule(keyword, lambda: "must be " + words)
        return lambda value: () if test(value) else (((), rule, value),)
    if name in KNOWN_FORMATS.split():
        raise schema_error(part, f'("{name}") {LEFT_OUT_OF_SNIPPET}', keyword)
    if name in UNCHECKED_FORMATS.split():
        raise schema_error(part, f'("{name}") cannot be checked. Use a pattern instead', keyword)
    return None
