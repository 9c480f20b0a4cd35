format: 1
about: A refuse_seconds too large for a duration outlasts the default filter of 5 s, until a revive (MESOS-7660).
checks: [filters.extreme-durations, filters.revive-clears]
cluster: {allocation_interval: 10ms}
steps:
  - {do: subscribe, framework: f}
  - {do: decline, refuse: 1000000000000}
  - {do: await-default-filter}
  - {do: revive}
