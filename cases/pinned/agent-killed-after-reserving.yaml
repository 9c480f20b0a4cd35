format: 1
about: An agent that is killed just after a reservation starts again. It fails only if the kill falls between two writes, so use --repeat.
checks: [cluster.survives]
steps:
  - {do: subscribe, framework: f}
  - {do: accept, agent: agent-0, ops: [{do: reserve}, {do: reserve}, {do: reserve}, {do: reserve}]}
  - {do: kill-agent, agent: agent-0}
  - {do: restore-agent, agent: agent-0}
