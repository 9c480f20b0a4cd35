format: 1
about: A framework gets the inverse offer for an agent that was scheduled while it was deactivated.
checks: [maintenance.inverse-offered]
steps:
  - {do: subscribe, framework: f}
  - {do: accept, agent: agent-0, ops: [{do: launch}]}
  - {do: deactivate}
  - {do: schedule, agents: [agent-0]}
  - {do: reactivate}
