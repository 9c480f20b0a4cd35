format: 1
about: A new master has each quota, weight and window, and keeps one agent deactivated and another drained.
checks: [failover.quota-survives, failover.weights-survive, failover.schedule-survives, failover.deactivation-survives]
cluster: {durable: true}
steps:
  - {do: schedule, agents: [agent-0]}
  - {do: quota, role: db, guarantee: "cpus:1", limit: "cpus:2"}
  - {do: weigh, role: web, weight: 2}
  - {do: deactivate, agent: agent-1}
  - {do: drain, agent: agent-2}
  - {do: restart-master}
  - {do: compare-state}
