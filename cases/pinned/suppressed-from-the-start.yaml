format: 1
about: Roles that a SUBSCRIBE suppresses get no offers, and do not crash the master (MESOS-8200, MESOS-8223).
checks: [filters.suppress-honoured, filters.unsuppress-resumes]
steps:
  - {do: subscribe, framework: f, suppressed: [web]}
  - {do: hold}
  - {do: reconnect}
