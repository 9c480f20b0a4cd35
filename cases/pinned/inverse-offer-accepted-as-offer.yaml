format: 1
about: An ACCEPT that names an inverse offer must not end the master.
checks: [cluster.survives]
steps:
  - {do: subscribe, framework: f}
  - {do: schedule, agents: [agent-0, agent-1, agent-2]}
  - {do: accept, offers: [inverse], ops: [{do: launch}]}
