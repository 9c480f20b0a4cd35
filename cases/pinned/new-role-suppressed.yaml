format: 1
about: A framework may add a role and suppress it in one SUBSCRIBE, and drop both in another (MESOS-9870).
checks: [cluster.survives, filters.suppress-honoured]
steps:
  - {do: subscribe, framework: f}
  - {do: reconnect, roles: [batch], suppressed: [batch]}
  - {do: reconnect, roles: [web]}
