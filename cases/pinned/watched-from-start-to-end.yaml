format: 1
about: The operator's stream and the reads follow frameworks, tasks and agents as they come and go.
checks: [operator.events-are-true, operator.reads-are-true, operator.events-match-state, operator.state-matches]
steps:
  - {do: schedule, agents: [agent-0]}
  - {do: subscribe, framework: f, checkpoint: true}
  - {do: accept, agent: agent-0, ops: [{do: reserve}, {do: launch}]}
  - {do: watch}
  - {do: accept, agent: agent-1, ops: [{do: launch}]}
  - {do: accept, agent: agent-2, ops: [{do: launch}]}
  - {do: compare-state}
  - {do: kill}
  - {do: reconnect}
  - {do: shutdown-agent, agent: agent-2}
  - {do: restore-agent, agent: agent-2}
  - {do: compare-state}
  - {do: subscribe, framework: g}
  - {do: teardown, framework: f}
