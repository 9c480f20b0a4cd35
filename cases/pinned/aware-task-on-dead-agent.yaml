format: 1
about: A PARTITION_AWARE framework that does not checkpoint does not get TASK_LOST when its task's agent dies.
checks: [tasks.states-match-capability, agents.uncheckpointed-tasks-end]
steps:
  - {do: subscribe, framework: f}
  - {do: accept, ops: [{do: launch}]}
  - {do: kill-agent}
