format: 1
about: A command task's id may be used again once its end is acknowledged.
checks: [cluster.survives]
steps:
  - {do: subscribe, framework: f}
  - {do: accept, agent: agent-0, ops: [{do: launch, command: sleep}]}
  - {do: kill}
  - {do: accept, agent: agent-0, ops: [{do: launch, command: sleep, flaw: reused-id}]}
