format: 1
about: A task on a volume whose path is absolute or leads upwards must not end the agent.
checks: [cluster.survives]
steps:
  - {do: subscribe, framework: f}
  - {do: accept, agent: agent-0, ops: [{do: reserve, resources: "disk:512"}, {do: create, flaw: absolute-path}]}
  - {do: accept, agent: agent-0, ops: [{do: launch, volume: true}]}
  - {do: accept, agent: agent-1, ops: [{do: reserve, resources: "disk:512"}, {do: create, flaw: parent-path}]}
  - {do: accept, agent: agent-1, ops: [{do: launch, volume: true}]}
