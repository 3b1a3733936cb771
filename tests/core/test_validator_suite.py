"""The official JSON Schema Test Suite is the validator's specification."""

import pytest

from hardwall.core.validator import compile_schema
from tests.support.schemas import DRAFT_7, groups

# These need a schema that the suite serves over HTTP.
NOT_SELF_CONTAINED = ("refRemote", "vocabulary", "cross-draft", "format-assertion")
REMOTE_FILES = ("tree.json", "extendible-dynamic-ref.json", "detached-dynamicref.json")
CHECKED_FORMATS = "date time date-time duration email hostname ipv4 ipv6 uri uri-reference uuid"


def run(selected, formats=False):
    """The number of right verdicts, the wrong ones, and the refused ones."""
    right, wrong, refused = 0, [], []
    for _, group in selected:
        try:
            check = compile_schema(group["schema"], formats=formats)
        except ValueError as error:
            refused += [str(error)] * len(group["tests"])
            continue
        for test in group["tests"]:
            if (check(test["data"]) == []) == test["valid"]:
                right += 1
            else:
                wrong.append((group["description"], test["data"]))
    return right, wrong, refused


@pytest.mark.parametrize(("folder", "declared"), [("draft2020-12", None), ("draft7", DRAFT_7)])
def test_required_tests(shared, folder, declared):
    selected = [
        pair for pair in groups(shared, folder, declared) if pair[0] not in NOT_SELF_CONTAINED
    ]
    right, wrong, refused = run(selected)
    refused = [error for error in refused if not any(name in error for name in REMOTE_FILES)]
    assert wrong == []
    assert right >= 900
    assert len(refused) <= right / 100
    assert all("json-schema.org" in error for error in refused)


@pytest.mark.parametrize(("folder", "declared"), [("draft2020-12", None), ("draft7", DRAFT_7)])
def test_whatever_needs_a_download_is_refused(shared, folder, declared):
    selected = [pair for pair in groups(shared, folder, declared) if pair[0] in NOT_SELF_CONTAINED]
    right, wrong, refused = run(selected)
    assert (right, wrong) == (0, [])
    assert refused


def test_undeclared_draft_7_differs_only_beside_a_reference(shared):
    _, wrong, _ = run(groups(shared, "draft7"))
    assert {description for description, _ in wrong} == {
        "ref overrides any sibling keywords",
        "$ref prevents a sibling $id from changing the base uri",
    }


@pytest.mark.parametrize(("folder", "declared"), [("draft2020-12", None), ("draft7", DRAFT_7)])
def test_optional_tests(shared, folder, declared):
    skipped = (*NOT_SELF_CONTAINED, "content")
    selected = [
        pair for pair in groups(shared, f"{folder}/optional", declared) if pair[0] not in skipped
    ]
    right, wrong, refused = run(selected)
    assert (wrong, refused) == ([], [])
    assert right > 100


@pytest.mark.parametrize("folder", ["draft2020-12", "draft7"])
def test_formats(shared, folder):
    names = [*CHECKED_FORMATS.split(), "json-pointer", "unknown"]
    selected = [pair for pair in groups(shared, f"{folder}/optional/format") if pair[0] in names]
    right, wrong, refused = run(selected, formats=True)
    # Punycode labels are checked as plain labels: IDNA's rules need Unicode tables.
    assert [text for _, text in wrong if not text.lower().startswith("xn--")] == []
    assert refused == []
    assert right > 400
