format: 1
about: Once the agent is reserved for its role, the starved framework gets it.
checks: [reservations.reoffered]
steps:
  - {do: subscribe, framework: big}
  - {do: accept, agent: agent-0, ops: [{do: launch, resources: "cpus:1000;mem:4000"}]}
  - {do: subscribe, framework: small, roles: [batch]}
  - {do: decline, framework: big, agent: agent-2}
  - {do: decline, framework: small, agent: agent-2}
  - {do: decline, framework: small, agent: agent-2}
  - {do: operate, agent: agent-2, role: web, ops: [{do: reserve, resources: "cpus:4;mem:4096"}]}
  - {do: accept, framework: big, agent: agent-2, ops: [{do: launch, reserved: true}]}
