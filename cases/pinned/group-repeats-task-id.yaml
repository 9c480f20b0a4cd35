format: 1
about: A task group that names one task id twice must be refused, not end the master.
checks: [cluster.survives]
steps:
  - {do: subscribe, framework: f}
  - {do: accept, ops: [{do: launch-group, flaw: duplicate-id}]}
