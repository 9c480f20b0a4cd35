format: 1
about: An agent that shuts down is removed with its task, and joins again under a new id.
checks: [agents.shutdown-removes, agents.new-agent-joins]
steps:
  - {do: subscribe, framework: f, without: [partition-aware]}
  - {do: accept, agent: agent-0, ops: [{do: launch}]}
  - {do: shutdown-agent}
  - {do: restore-agent}
