format: 1
about: A call of type UNKNOWN must be refused, not end the master.
checks: [cluster.survives]
steps:
  - {do: subscribe, framework: f}
  - {do: request, flaw: unknown-type}
