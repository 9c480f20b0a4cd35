format: 1
about: When one task of a group fails, the default executor kills the other (MESOS-6262).
checks: [tasks.group-fails-together]
steps:
  - {do: subscribe, framework: f}
  - {do: accept, ops: [{do: launch-group, count: 2, command: first-fails}]}
