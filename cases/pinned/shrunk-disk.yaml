format: 1
about: The disk that a framework frees by shrinking a volume is offered.
checks: [volumes.reoffered]
steps:
  - {do: subscribe, framework: f}
  - {do: accept, agent: agent-0, ops: [{do: reserve, resources: "disk:512"}, {do: create}]}
  - {do: accept, ops: [{do: shrink}]}
