format: 1
about: A very large quota does not crash the master (MESOS-10008).
checks: [cluster.survives, quota.calls-validated]
steps:
  - {do: subscribe, framework: f}
  - {do: quota, role: web, limit: "mem:1000000000000", force: true}
  - {do: decline, offers: [all]}
