"""Explains a run from the execution data that n8n stores."""

from hardwall.n8n.executions.steps import Step
from hardwall.trace.rule import Diagnosis
from hardwall.trace.totals import Price, Totals
from hardwall.trace.tracing import Trace, trace_execution, trace_output

__all__ = ["Diagnosis", "Price", "Step", "Totals", "Trace", "trace_execution", "trace_output"]
