format: 1
about: A role's quota limit also binds the roles below it.
checks: [quota.limit-honoured]
steps:
  - {do: quota, role: web, limit: "cpus:1"}
  - {do: subscribe, framework: f, roles: [web/api]}
