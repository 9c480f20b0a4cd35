format: 1
about: Reserving an amount of zero must not end the master.
checks: [cluster.survives]
steps:
  - {do: subscribe, framework: f}
  - {do: accept, ops: [{do: reserve, flaw: nothing}]}
