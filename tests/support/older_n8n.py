"""What an older n8n does differently, and the tests that cannot pass there for that reason."""

from typing import NamedTuple

import pytest

from hardwall.testing.server.install import N8N_VERSION

RELEASE = tuple(map(int, N8N_VERSION.split(".")))
LACKS_AGENT_3_1 = RELEASE < (2, 1)
# Each difference was seen on 1.123 or 2.1, and ended somewhere between there and 2.41.
IS_EARLY = RELEASE < (2, 2)
IS_N8N_1 = RELEASE < (2,)
IS_EARLY_2 = IS_EARLY and not IS_N8N_1


class Difference(NamedTuple):
    applies: bool
    reason: str
    tests: list[str]
    """Names without `test_`. One without its parameters stands for all of them."""


def marker_for(name):
    """A strict one, so that a difference which is not there fails the suite."""
    names = {each.removeprefix("test_") for each in (name, name.partition("[")[0])}
    for applies, reason, tests in DIFFERENCES:
        if applies and names.intersection(tests):
            return pytest.mark.xfail(reason=f"n8n {N8N_VERSION} {reason}", strict=True)
    return None


_BUILDS = "guard-agent_tool", "guard-sub_workflow", "python-sub_workflow"
DIFFERENCES = [
    Difference(
        IS_EARLY,
        "has no approval nodes",
        [
            "an_approval_works_on_agent_3",
            "agent_3_keeps_its_trail_across_an_approval",
            "a_tool_waits_for_its_approval",
            "a_chat_asks_for_its_approval_and_then_answers",
            "agent_3_with_an_approval_is_stopped_before_any_model_call",
            "the_budget_outlasts_an_approval_and_its_wait_takes_none_of_the_time",
            "what_cannot_work_stops_the_run_before_any_model_call[3.1-approval]",
            "what_cannot_work_stops_the_run_before_any_model_call[2.2-approval]",
            "steps_memories_and_approvals_can_be_stubbed",
        ],
    ),
    Difference(
        IS_EARLY,
        "does not tell AI Agent 3 that a tool failed",
        [
            "failures_reach_the_agent_above[prompt-agent_tool-3]",
            *(f"failures_reach_the_agent_above[{build}-3]" for build in _BUILDS),
            *(f"a_failed_request_reaches_its_specialist_without_its_key[{b}-3]" for b in _BUILDS),
            "retries_of_a_workflow_tool[3-18]",
        ],
    ),
    Difference(
        IS_EARLY,
        "does not evaluate a tool's description",
        ["users_text_stays_text[prompt-agent_tool]"]
        + [f"users_text_stays_text[{build}]" for build in _BUILDS],
    ),
    Difference(
        IS_EARLY,
        "mixes the item into the input of AI Agent 3's tools",
        [
            "the_log_has_the_documented_form[3.1 agent tool]",
            "the_log_has_the_documented_form[3.1 sub-workflow]",
        ],
    ),
    Difference(
        IS_EARLY,
        "runs the wrong tools for an unguarded AI Agent 3 here",
        ["plain_tools_are_offered_called_and_answered_as_without_the_guard[3.1]"],
    ),
    Difference(
        IS_EARLY,
        "runs a message's calls last to first",
        [
            "an_identical_call_runs_once[3.1 agent tool-in parallel]",
            "an_identical_call_runs_once[3.1 sub-workflow-in parallel]",
            "run_once_holds_for_two_agents_in_a_row[3.1]",
        ],
    ),
    Difference(
        IS_EARLY,
        "does not link a guard's parameters to the calling item",
        ["a_tools_expressions_read_the_item_that_called_it[3.1]"],
    ),
    Difference(
        IS_EARLY, "has no Force Tool Call", ["force_tool_call_is_passed_on_but_not_to_a_wind_down"]
    ),
    Difference(
        IS_EARLY_2,
        "ends the run when a tool that is behind no Delegation Guard fails",
        [
            "a_call_that_met_an_error_can_be_repeated[3.1-unguarded]",
            "a_faulty_reply_gets_one_correction[3.1-invalid arguments]",
            "a_specialist_that_only_a_model_guard_saw_fail_needs_attention[3.1]",
        ],
    ),
    Difference(
        IS_EARLY,
        "stores no execution for an MCP request that fails",
        ["an_mcp_server_trigger_is_told_where_the_guard_belongs"],
    ),
    Difference(
        IS_EARLY,
        "does not link an item that has an error key",
        ["the_sandbox_model_emits_what_n8n_does[return {'big': 2**53 + 1, 'error': 'x'}]"],
    ),
    Difference(
        IS_EARLY_2,
        "ends the run when an AI Agent Tool 3 is cut off, so it makes fewer calls",
        [
            "three_parallel_looping_calls_stay_within_the_ceiling[3.1 agent tool]",
            "parallel_calls_pass_a_ceiling_that_is_not_bounded[3]",
            *(
                f"n8n_makes_exactly_the_predicted_calls[{shape}-3]"
                for shape in ("defaults", "own limits", "three levels", "agents in a row")
            ),
        ],
    ),
    Difference(
        IS_EARLY_2,
        "gives an MCP tool the fields of the agent's item",
        ["specialists_gain_a_topic_and_only_a_task_gains_instructions[3.1]"],
    ),
    Difference(
        IS_N8N_1,
        "loses the reply of a sub-workflow that waited",
        [
            "the_ledger_and_the_contract_outlast_a_specialists_wait",
            "a_ledger_outlasts_a_wait_and_the_worker_that_kept_it",
        ],
    ),
    Difference(
        IS_N8N_1,
        "neither restarts AI Agent 3 at its limit nor puts the error in its item",
        [
            "agent_3_is_not_restarted_without_end",
            "retry_on_fail_restarts_an_agent_until_it_is_fixed",
            "a_failure_reaches_the_orchestrator_with_its_reason[3.1--max_iterations]",
        ],
    ),
    Difference(IS_N8N_1, "has no Publish button", ["publishing_in_the_editor_is_no_edit"]),
]
