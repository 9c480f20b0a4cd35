format: 1
about: An executor gets its tasks, a message, a kill and a shutdown, and its framework is told of each effect.
checks: [tasks.executor-told, tasks.executor-events-caused, tasks.answers-caused, agents.failures-caused]
steps:
  - {do: subscribe, framework: f, without: [multi-role]}
  - {do: accept, agent: agent-0, ops: [{do: launch}]}
  - {do: accept, agent: agent-0, ops: [{do: launch, executor: running}]}
  - {do: message}
  - {do: reconcile}
  - {do: kill, task: t1}
  - {do: reconcile}
  - {do: shutdown-executor}
  - {do: take-over}
