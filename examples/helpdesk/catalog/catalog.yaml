format: 1
variables:
  company: Example Kitchen
