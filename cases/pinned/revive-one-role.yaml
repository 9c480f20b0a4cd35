format: 1
about: Reviving one role leaves the filters of another in place (MESOS-9856).
checks: [filters.revive-scoped]
steps:
  - {do: subscribe, framework: f, roles: [web, batch], suppressed: [batch]}
  - {do: decline, offers: [all], refuse: 3600}
  - {do: revive, roles: [batch]}
  - {do: decline, offers: [all], refuse: 3600}
