format: 1
about: Scheduling maintenance for one agent must leave the offers of the others alone (MESOS-7882).
checks: [maintenance.rescind-scoped, maintenance.affected-rescinded]
steps:
  - {do: subscribe, framework: f}
  - {do: schedule, agents: [agent-0]}
