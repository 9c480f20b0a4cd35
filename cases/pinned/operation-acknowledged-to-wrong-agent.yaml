format: 1
about: Acknowledging an operation's status under another agent's id must not end the master.
checks: [cluster.survives]
steps:
  - {do: subscribe, framework: f}
  - {do: withhold}
  - {do: accept, ops: [{do: reserve, feedback: true}]}
  - {do: acknowledge, flaw: operation-wrong-agent}
