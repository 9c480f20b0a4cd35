format: 1
about: A CREATE that names one shared volume twice must be refused, not end the master.
checks: [cluster.survives]
steps:
  - {do: subscribe, framework: f}
  - {do: accept, ops: [{do: reserve, resources: "disk:512"}, {do: create, flaw: twice}]}
