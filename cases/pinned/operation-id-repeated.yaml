format: 1
about: Reusing the id of an operation that is not yet acknowledged must not end the master.
checks: [cluster.survives]
steps:
  - {do: subscribe, framework: f}
  - {do: withhold}
  - {do: accept, ops: [{do: reserve, feedback: true}]}
  - {do: accept, ops: [{do: reserve, flaw: repeated-operation-id}]}
  - {do: acknowledge}
