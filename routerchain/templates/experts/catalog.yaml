format: 1

# Any prompt can use these, as {manner}.
variables:
  manner: Reply in the language of the question. Be direct, and say so when you don't know.
