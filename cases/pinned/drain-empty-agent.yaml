format: 1
about: An agent that runs nothing drains at once, and takes tasks again when reactivated (MESOS-10118).
checks: [maintenance.drain-kills-tasks, tasks.valid-launch-runs]
steps:
  - {do: subscribe, framework: f}
  - {do: drain, agent: agent-0}
  - {do: reactivate}
  - {do: accept, agent: agent-0, ops: [{do: launch}]}
