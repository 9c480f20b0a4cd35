format: 1
about: A group whose tasks take the same port is refused (MESOS-9619).
checks: [tasks.ports-exclusive]
steps:
  - {do: subscribe, framework: f}
  - {do: accept, ops: [{do: launch-group, flaw: same-port}]}
