format: 1
about: An unforced quota limit above the size of the cluster is refused.
checks: [quota.calls-validated]
steps:
  - {do: quota, role: web, limit: "cpus:1000"}
