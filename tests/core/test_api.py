"""A schema that was compiled for an earlier call never answers for another."""

from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from enum import Enum

import pytest

import hardwall
from tests.support.replies import DONE


def test_a_schema_may_change_between_calls():
    schema = {"properties": {"id": {"enum": [1]}}}
    assert hardwall.validate({"id": 2}, schema)
    schema["properties"]["id"]["enum"].append(2)
    assert hardwall.validate({"id": 2}, schema) == []
    [violation] = hardwall.validate({"id": 2}, {"properties": {"id": {"enum": [1]}}})
    assert violation["message"] == "id must be 1, but it is the number 2."


def test_schemas_that_python_takes_for_equal_are_kept_apart():
    assert hardwall.validate(1, {"const": 1}) == []
    assert hardwall.validate(1, {"const": True})
    assert hardwall.validate("a", {"enum": ["a"]}) == []
    with pytest.raises(ValueError, match="enum must be a list"):
        hardwall.validate("a", {"enum": ("a",)})


def test_each_function_and_setting_has_its_own_compilation():
    schema = {"properties": {"day": {"format": "date"}}}
    reply = DONE | {"data": {"day": "soon"}}
    assert hardwall.validate(reply["data"], schema) == []
    assert hardwall.validate(reply["data"], schema, formats=True)
    assert hardwall.extract(reply["data"], schema)["output"] == reply["data"]
    assert hardwall.normalize(reply, schema)["status"] == "resolved"
    summaries = {
        hardwall.normalize(reply, schema, formats=True, language=language)["summary"][:8]
        for language in ("en", "es")
    }
    assert summaries == {"The spec", "Los dato"}


def test_a_schema_of_other_classes_is_read_too():
    assert hardwall.validate(1, OrderedDict(type="integer")) == []
    assert hardwall.validate(1, OrderedDict(type="string"))


def test_a_schema_that_holds_itself_is_refused():
    schema = {}
    schema["items"] = schema
    with pytest.raises(ValueError, match="nested more than 100 levels"):
        hardwall.validate([], schema)


def test_threads_can_share_a_schema():
    branch = {"items": {"$ref": "#"}}
    schema = {
        "anyOf": [
            {"type": "string", "pattern": "^a+$"},
            {"type": "array", "allOf": [branch, branch]},
        ]
    }
    values = [[["a" * n + "b" * (n % 2)]] * 20 for n in range(1, 400)]
    with ThreadPoolExecutor(4) as pool:
        verdicts = [*pool.map(lambda value: bool(hardwall.validate(value, schema)), values)]
    assert verdicts == [bool(n % 2) for n in range(1, 400)]


def test_a_member_of_a_text_enum_is_shown_by_its_value():
    size = Enum("Size", {"LARGE": "large"}, type=str)
    (violation,) = hardwall.validate(size.LARGE, {"const": "small"})
    assert violation["message"].endswith('"large".')
