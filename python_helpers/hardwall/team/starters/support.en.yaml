# yaml-language-server: $schema=team.schema.json
# One orchestrator and its specialists. `hardwall build` turns this file into n8n workflows.
version: 1

name: Support # Starts each workflow's name. A new name is a new team in n8n.
about: An online shop. # Every agent is told this.
language: en # Of the prompts: en or es. Answers are in the language of the message.
trigger: chat # Or webhook, schedule, sub_workflow, or any trigger that you copy from the canvas.

# What ends a loop and checks each reply:
#   python  A guard workflow of built-in nodes. Runs on n8n Cloud. Specialists are sub-workflows.
#   guard   The guard nodes. Needs n8n-nodes-hardwall on a self-hosted n8n.
#   prompt  Only the prompts, so it holds only while the models obey.
enforcement: python
max_attempts: 2 # How many specialists may reject one topic.
timeout: 300 # Seconds for one message.
# When work is left undone, the customer is told so. To tell a person too, copy a node that does:
# needs_attention: { notify: slack.json }

# For every agent that has no model of its own.
model:
  provider: openai # Or anthropic, gemini, ollama, or compatible with a url.
  name: gpt-5-mini
  credential: OpenAI account # Its name in n8n. Never write a key in this file.

orchestrator:
  name: Triage
  memory: simple # Or postgres, which survives a restart.
  instructions: Be warm and brief.
  # fallback: What the customer reads if the orchestrator fails or reaches its limit.

specialists:
  - name: Billing
    # mechanism: sub_workflow # Or agent_tool, except under python.
    scope: Charges, payments and refunds, such as what was charged for an order.
    not_for: Deliveries, which belong to Orders.
    procedure:
      - Always call List_Charges first, with the order number.
      - If it lists two identical charges, refund the second. Any other refund needs a person.
    answer: text # In its own words. With a capable model, contract adds a status and checked data.
    required: # Without these, the customer is asked for them.
      order_id: The order number.
    must_call: [List Charges] # Until this has run, its answer is not believed.
    max_iterations: 5 # Model calls for one task.
    tools:
      - name: List Charges
        description: Lists the charges of one order. Changes nothing.
        arguments:
          order_id: The order number.
        http:
          url: https://shop.example.com/orders/{order_id}/charges
          # credential: { type: bearer, name: Shop API }
      - name: Refund Charge
        description: Refunds one charge in full, and returns the refund's id.
        arguments: # Those that are not in the URL go in the body.
          charge_id: A charge_id that List_Charges gave. Never an order number.
        http:
          method: POST
          url: https://shop.example.com/refunds

  - name: Orders
    scope: Deliveries, such as where a parcel is and when it arrives.
    not_for: Money, which belongs to Billing.
    procedure:
      - Track the order, and report when it arrives.
      - A lost or damaged parcel needs a person.
    answer: text
    required:
      order_id: The order number.
    must_call: [Track Order]
    tools:
      - name: Track Order
        description: Says where one order is. Changes nothing.
        arguments:
          order_id: The order number.
        http:
          url: https://shop.example.com/orders/{order_id}
      # A tool can also be a workflow of yours, or any tool that you copy from the canvas:
      # - { name: Open Ticket, description: Opens a ticket., workflow: <the id in its URL> }
      # - node: tools/search.json

# Cases that two specialists could both claim, or both refuse.
rulings:
  - case: A delivery fee that was charged wrongly.
    owner: Billing
