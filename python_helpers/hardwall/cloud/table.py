"""Builders for the Data Table nodes that keep the ledger, one row for each call."""

from hardwall.cloud.steps import code
from hardwall.n8n import Json
from hardwall.n8n.builders.parameters import Expression
from hardwall.n8n.builders.workflow import Node

TABLE = "hardwall_ledger"
COLUMNS = {
    **dict.fromkeys(("execution", "turn", "state", "delegation", "verdict", "result"), "string"),
    "ended": "number",
}

Values = dict[str, str | Expression]
Condition = tuple[str, str, str | Expression]
"""A column, a comparison such as `eq` or `lt`, and a value."""


def _node(name: str, parameters: Json, **settings: object) -> Node:
    # An item leaves even if no row matched, or the workflow would end there with no answer.
    settings = {"executeOnce": True, "alwaysOutputData": True, **settings}
    return Node(name, "n8n-nodes-base.dataTable", 1.1, parameters, settings=settings)


def open_table(name: str) -> Node:
    """Gives the table, which it makes if there is none. The loser of a race to do so retries."""
    columns = [{"name": column, "type": kind} for column, kind in COLUMNS.items()]
    parameters = {
        "resource": "table",
        "operation": "create",
        "tableName": TABLE,
        "columns": {"column": columns},
        "options": {"createIfNotExists": True},
    }
    return _node(name, parameters, retryOnFail=True, waitBetweenTries=300)


def on_rows(
    name: str,
    table: Node,
    operation: str,
    *conditions: Condition,
    values: Values | None = None,
    **options: object,
) -> Node:
    """Gets, inserts, updates or deletes the rows of `table` that meet all the conditions."""
    table_id = {"__rl": True, "mode": "id", "value": code(f"$('{table.name}').first().json.id")}
    parameters: Json = {"operation": operation, "dataTableId": table_id, **options}
    if conditions:
        filters = [{"keyName": key, "condition": how, "keyValue": v} for key, how, v in conditions]
        parameters |= {"matchType": "allConditions", "filters": {"conditions": filters}}
    if values:
        shown = {"required": False, "defaultMatch": False, "display": True}
        schema = [{"id": key, "displayName": key, "type": COLUMNS[key], **shown} for key in values]
        parameters["columns"] = {"mappingMode": "defineBelow", "value": values, "schema": schema}
    return _node(name, parameters)


def rows_of(node: Node) -> str:
    """JavaScript for the rows that a node gave, with their JSON read."""
    read = (
        f"{key}: JSON.parse(row.{key} || 'null')" for key in ("delegation", "verdict", "result")
    )
    return (
        f"$('{node.name}').all().map(item => item.json).filter(row => row.id)"
        f".map(row => ({{ ...row, {', '.join(read)} }}))"
    )
