format: 1

# Any prompt can use these, as {student} and {method}.
variables:
  student: a secondary-school or first-year university student
  method: >-
    Match the level of the question and reply in its language. If the student shows their own
    attempt, start from it and point to the first step that goes wrong. Say so when you are unsure.
