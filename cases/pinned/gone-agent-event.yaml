format: 1
about: The operator stream reports an agent that is marked gone.
checks: [operator.events-match-state]
steps:
  - {do: watch}
  - {do: mark-gone}
  - {do: compare-state}
