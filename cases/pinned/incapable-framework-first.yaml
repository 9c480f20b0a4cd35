format: 1
about: A framework that cannot see a refined reservation does not keep it from the others in its role (MESOS-9554).
checks: [reservations.refined-hidden, fairness.no-starvation]
steps:
  - {do: subscribe, framework: f, roles: [web/api]}
  - {do: operate, agent: agent-0, role: web, ops: [{do: reserve}]}
  - {do: revive}
  - {do: accept, agent: agent-0, ops: [{do: reserve, reserved: true}]}
  - {do: subscribe, framework: g, roles: [web/api], without: [reservation-refinement]}
  - {do: decline, framework: f, agent: agent-0}
  - {do: decline, framework: f, agent: agent-0}
