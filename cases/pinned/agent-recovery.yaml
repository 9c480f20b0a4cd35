format: 1
about: A checkpointed task and a volume outlive a restart of their agent; a reboot ends the task.
checks: [agents.checkpointed-tasks-survive, agents.reboot-ends-tasks, agents.resources-survive]
steps:
  - {do: subscribe, framework: f, checkpoint: true}
  - {do: accept, agent: agent-0, ops: [{do: reserve, resources: "disk:512"}, {do: create}, {do: launch, volume: true}]}
  - {do: kill-agent}
  - {do: restore-agent}
  - {do: reconcile}
  - {do: reboot-agent}
  - {do: restore-agent}
