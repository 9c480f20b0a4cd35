format: 1
about: A PARTITION_AWARE framework does not get TASK_LOST when its task's machine goes down.
checks: [tasks.states-match-capability, maintenance.down-removes-agent]
steps:
  - {do: subscribe, framework: f}
  - {do: accept, agent: agent-0, ops: [{do: launch}]}
  - {do: schedule, agents: [agent-0, agent-1, agent-2]}
  - {do: start-maintenance, agent: agent-0}
