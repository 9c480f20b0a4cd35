format: 1
about: Offers are cut to a role's limit, its reservations counted (MESOS-7099, MESOS-4527).
checks: [quota.limit-honoured]
steps:
  - {do: operate, agent: agent-0, role: web, ops: [{do: reserve}]}
  - {do: quota, role: web, limit: "cpus:2.5"}
  - {do: subscribe, framework: f}
  - {do: decline, offers: [all]}
