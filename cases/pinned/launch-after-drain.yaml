format: 1
about: An agent that was drained and reactivated runs tasks again.
checks: [tasks.valid-launch-runs]
steps:
  - {do: subscribe, framework: f}
  - {do: accept, agent: agent-0, ops: [{do: launch}]}
  - {do: drain}
  - {do: reactivate}
  - {do: accept, agent: agent-0, ops: [{do: launch}]}
