format: 1
about: A filter on an ACCEPT does not hide what that ACCEPT reserves (MESOS-9616).
checks: [filters.cover-only-declined]
steps:
  - {do: subscribe, framework: f}
  - {do: accept, refuse: 3600, ops: [{do: reserve}]}
