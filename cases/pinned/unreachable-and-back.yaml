format: 1
about: A frozen agent becomes unreachable, and returns with its task.
checks: [agents.unreachable-reported, agents.returned-tasks-reported]
cluster: {durable: true}
steps:
  - {do: subscribe, framework: f}
  - {do: accept, agent: agent-0, ops: [{do: launch}]}
  - {do: pause-agent}
  - {do: restore-agent}
