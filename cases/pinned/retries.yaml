format: 1
about: Task and operation updates that are not acknowledged come again.
checks: [tasks.updates-retried, operations.retried]
steps:
  - {do: subscribe, framework: f}
  - {do: withhold}
  - {do: accept, ops: [{do: launch}, {do: reserve, feedback: true}]}
  - {do: await-retry}
