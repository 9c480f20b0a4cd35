format: 1
about: Reactivating an agent that is still draining leaves it usable afterwards (MESOS-10096).
checks: [maintenance.drain-kills-tasks, maintenance.reactivated-offered]
steps:
  - {do: subscribe, framework: f}
  - {do: accept, agent: agent-0, ops: [{do: launch}]}
  - {do: withhold}
  - {do: drain}
  - {do: reactivate}
  - {do: acknowledge}
  - {do: reactivate}
