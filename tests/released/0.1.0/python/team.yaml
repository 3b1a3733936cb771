version: 1
name: Released
enforcement: python
agent_version: 2
trigger: { type: webhook, path: released }
orchestrator:
  model: { provider: openai, name: Triage, credential: Released model }
specialists:
  - name: Orders
    model: { provider: openai, name: Orders, credential: Released model }
    scope: Parcels
    not_for: Charges
    procedure: Say where the parcel is.
    required: { order_id: The order number. }
