# yaml-language-server: $schema=../schemas/team.schema.json
version: 1
name: Moonmoss Lamps
about: Moonmoss Lamps, an online lamp shop.
enforcement: python
model: { provider: openai, name: gpt-5-mini }
needs_attention: { message: A member of our team has to take this over. }

specialists:
  - name: Billing
    scope: Money already charged, such as double charges, refunds and delivery fees.
    not_for: Where a parcel is (Orders), or the price of something not yet bought (Sales).
    procedure:
      - You need the order number. List that order's charges.
      - Refund the later of two identical charges, or an express fee when the task says that the
        parcel came late. Any other refund needs a person.
      - If nothing is due, explain the charges.
    data:
      type: object
      required: [refunds]
      properties:
        refunds:
          description: The refunds that you made. Empty if you made none.
          type: array
          items:
            type: object
            required: [refund_id, amount]
            properties:
              refund_id: { type: string, pattern: '^RF-[0-9]{4}$' }
              amount: { type: number, exclusiveMinimum: 0 }
    tools:
      - node: tools/list-charges.json
      - node: tools/refund-charge.json

  - name: Orders
    scope: Orders already placed, where a parcel is, when it arrives, loss and damage.
    not_for: Any charge or refund, even for delivery (Billing), or choosing a lamp (Sales).
    procedure:
      - You need the order number. Track that order.
      - Report its state and when it arrives.
      - A lost or damaged parcel, a cancellation or a new address needs a person.
    tools:
      - node: tools/track-order.json

  - name: Sales
    scope: Questions before buying, such as which lamp suits, prices and stock.
    not_for: An order already placed (Orders), or money already charged (Billing).
    procedure:
      - Browse the kinds of lamp that fit the task, all in one step.
      - Suggest at most two lamps, with their price and whether they are in stock.
      - A discount or a trade order needs a person.
    tools:
      - node: tools/browse-catalogue.json

rulings:
  - case: The fee for an express delivery that came late.
    owner: Billing
