format: 1
about: An agent that is still draining cannot be reactivated (MESOS-10096).
checks: [maintenance.drain-completes-first, tasks.valid-launch-runs]
steps:
  - {do: subscribe, framework: f}
  - {do: accept, agent: agent-0, ops: [{do: launch}]}
  - {do: withhold}
  - {do: drain, agent: agent-0}
  - {do: reactivate}
  - {do: accept, ops: [{do: launch}]} # on the first agent that is offered, which is agent-0 if it was reactivated
  - {do: acknowledge}
