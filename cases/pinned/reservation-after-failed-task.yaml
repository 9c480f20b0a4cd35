format: 1
about: After a task on a dynamic reservation fails, the reservation is offered again, while the rest of the agent is held.
checks: [reservations.reoffered]
steps:
  - {do: subscribe, framework: f}
  - {do: subscribe, framework: g, roles: [batch]}
  - {do: accept, framework: f, agent: agent-0, ops: [{do: reserve}, {do: launch, reserved: true, resources: "cpus:1;mem:256"}]}
  - {do: fail}
