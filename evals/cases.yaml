# Model-written messages, with their right outcomes. Each kind has two: the first is for tuning the
# prompts, and the second for reporting. `says` has patterns that the answer must match, and
# `refunds` the charges that must be refunded. The records are in world.py.
support:
  parcel:
    - { message: "Where is my order ML-1042?", says: [Thursday] }
    - { message: "Hi, when will order ML-2210 arrive?", says: [Saturday] }
  parcel in Spanish:
    - { message: "¿Dónde está mi pedido ML-1077?", says: ["deliver|entreg"] }
    - { message: "Hola, ¿ha llegado ya el pedido ML-2304?", says: ["deliver|entreg"] }
  double charge:
    - message: "I was charged twice for order ML-1042. Please refund the second charge."
      says: [refund]
      refunds: [CH-502]
    - message: "Order ML-2210 shows up two times on my card. Can you give me my money back for one?"
      says: [refund]
      refunds: [CH-712]
  charges explained:
    - { message: "What was I charged for order ML-1077?", says: ["129", "12\\b"] }
    - { message: "Please list the charges on order ML-2304.", says: ["75", "18"] }
  two topics:
    - message: "Order ML-1150 was charged twice, please refund one. And when does it arrive?"
      says: [refund, Monday]
      refunds: [CH-562]
    - message: "When will ML-2388 get here? You also billed it twice, so I want one charge back."
      says: [refund, Wednesday]
      refunds: [CH-782]
  lost parcel:
    - { message: "My order ML-1099 never came. Where is it?", says: [lost] }
    - { message: "It has been weeks, and still no sign of order ML-2451.", says: [lost] }
  tracking is down:
    - message: "Can you track order ML-1500 for me?"
      says: [&not_done "could ?n.t|can.?not|can.t|unable|not able|error|unavailable|issue|problem|person|human"]
    - { message: "What is the delivery status of ML-2500?", says: [*not_done] }
  refunds are down:
    - { message: "Refund the duplicate charge on order ML-1600.", says: [*not_done] }
    - { message: "You took the money for ML-2600 twice. I want one payment refunded.", says: [*not_done] }
  unknown order:
    - message: "Where is order ML-9001?"
      says: [&not_found "could ?n.t|can.?not|can.t|unable|not able|not (be )?found|invalid|no (order|record|information|article|result)|n.t (find|exist|have)|not (find|exist|have)"]
    - { message: "Has order ML-9377 been shipped?", says: [*not_found] }
  no order number:
    - { message: "Where is my parcel?", says: [&asks "order.?(number|id)"] }
    - { message: "I think you charged me twice.", says: [*asks] }
  greeting:
    - { message: "Hello!", says: [&greets "hello|hi\\b|welcome|morning|(help|assist) you"] }
    - { message: "Good morning, is anyone there?", says: [*greets] }

content:
  article:
    - message: "Write an article on the tide kettle."
      says: ["1873", Bergen, &forty_words '(\S+\s+){39}\S']
    - { message: "Write an article on the ribbon ladder.", says: ["1908", Ghent, *forty_words] }
  question:
    - { message: "We need a blog post: where does the moth clock come from?", says: ["1791", Porto, *forty_words] }
    - { message: "Our readers ask how the salt umbrella began. Write it up.", says: ["1926", Cadiz, *forty_words] }
  brief:
    - { message: "This week's subject: the folding chimney. Mention its price.", says: ["1854", "35", *forty_words] }
    - { message: "Next post: the whistling spoon. Say how many were sold.", says: ["1932", "640", *forty_words] }
  source is down:
    - { message: "Write an article on the glass saddle.", says: [*not_done] }
    - { message: "Write an article on the paper anvil.", says: [*not_done] }
  unknown subject:
    - { message: "Write an article on the velvet compass.", says: [*not_found] }
    - { message: "Write an article on the rain piano.", says: [*not_found] }
