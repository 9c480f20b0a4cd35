format: 1
about: A role that has reserved more than its guarantee does not eat another's headroom (MESOS-8339).
checks: [quota.guarantee-held]
steps:
  - {do: operate, agent: agent-0, role: batch, ops: [{do: reserve, resources: "cpus:4"}]}
  - {do: quota, role: batch, guarantee: "cpus:1"}
  - {do: quota, role: db, guarantee: "cpus:6"}
  - {do: subscribe, framework: f}
