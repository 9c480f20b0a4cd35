format: 1
about: A command task with the id of a running executor must not end the agent.
checks: [cluster.survives]
steps:
  - {do: subscribe, framework: f}
  - {do: accept, ops: [{do: launch}]}
  - {do: accept, ops: [{do: launch, flaw: executor-id}]}
