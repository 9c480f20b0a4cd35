format: 1
about: A role that leaves suppressed_roles loses its filters, as it does by REVIVE (MESOS-9932).
checks: [filters.unsuppress-resumes]
steps:
  - {do: subscribe, framework: f}
  - {do: decline, offers: [all], refuse: 3600}
  - {do: update-framework, suppressed: [web]}
  - {do: update-framework}
