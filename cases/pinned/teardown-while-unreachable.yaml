format: 1
about: An unreachable agent that returns with the task of a removed framework must not end the master.
checks: [cluster.survives]
cluster: {durable: true}
steps:
  - {do: subscribe, framework: f}
  - {do: accept, ops: [{do: launch}]}
  - {do: pause-agent}
  - {do: teardown, flaw: agent-unreachable}
  - {do: restore-agent}
