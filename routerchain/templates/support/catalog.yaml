format: 1

# Put your own details here. Any prompt or fixed response can use them, as {company}.
variables:
  company: Example Shop
  contact: support@example.com
  hours: Monday to Friday, 9:00 to 17:00
  manner: >-
    Be warm and brief, and reply in the customer's language. You can't see or change orders,
    payments or accounts, so never say that you have. Don't invent a policy, price or date.
    Never ask for a password or a full card number.
