from hardwall import check_attempt
from hardwall.core.extractor import extractor
from hardwall.core.normalizer import normalizer
from hardwall.core.tables import REFUSAL_SUMMARIES, REPAIR_NAMES, WALL_SUMMARIES
from tests.support.replies import CONTRACT, cases, each_case, fields, wire


@each_case("recovered")
def test_a_reply_with_one_reading_is_recovered(case):
    result = normalizer(case.get("data_schema"))(case["reply"])
    text = result["hardwall"].pop("text", None)
    assert result["hardwall"] == {"ok": True, "repairs": case["repairs"]}
    assert text is None or "surrounding_text" in case["repairs"]
    assert wire(fields(result)) == wire(case["contract"])


@each_case("refused")
def test_any_other_reply_is_refused(case):
    result = normalizer(case.get("data_schema"))(case["reply"])
    assert result["hardwall"].get("reason") == case["reason"]
    assert (result["status"], result["data"], result["missing"]) == ("needs_human", {}, [])
    CONTRACT.validate(result)


@each_case("extract")
def test_extract(case):
    result = extractor(case["schema"])(case["reply"])
    assert result["hardwall"].get("reason") == case.get("reason")
    assert result["hardwall"].get("repairs") == case.get("repairs")
    assert wire(result["output"]) == wire(case.get("output"))


@each_case("standing", "wordings")
def test_only_a_value_that_stands_as_the_answer_is_taken(case):
    result = (extractor(case["schema"]) if "schema" in case else normalizer())(case["reply"])
    assert result["hardwall"].get("reason") == case.get("reason")
    if "value" in case:
        assert wire(result.get("output", fields(result))) == wire(case["value"])
    if "text" in case:
        assert result["hardwall"]["text"] == case["text"]


@each_case("wall")
def test_wall(case):
    result = check_attempt(
        case["item"], case.get("max_attempts", 2), required=case.get("required", [])
    )
    if "attempt" in case:
        report = {"ok": True, "repairs": [], "attempt": case["attempt"]}
        assert result == case["item"] | {"hardwall": report}
    else:
        assert result["hardwall"].get("reason") == case["reason"]
        assert result["status"] == ("pending_info" if case["missing"] else "needs_human")
        assert result["missing"] == case["missing"]
        CONTRACT.validate(result)


def test_the_cases_cover_every_repair_and_reason():
    assert {name for case in cases("recovered") for name in case["repairs"]} == set(REPAIR_NAMES)
    reasons = {case.get("reason") for case in cases("refused") + cases("wall")} - {None}
    # These two are in test_normalize.py and test_snippets.py.
    assert reasons | {"too_large", "field_not_found"} >= {*REFUSAL_SUMMARIES, *WALL_SUMMARIES}
