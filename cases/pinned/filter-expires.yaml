format: 1
about: With no one to provoke the allocator, declined resources come back when their filter expires.
checks: [filters.expire]
cluster: {allocation_interval: 10ms}
steps:
  - {do: subscribe, framework: f, without: [partition-aware]}
  - {do: decline, offers: [all], refuse: 0.5}
  - {do: await-filters}
