format: 1
about: A framework with a low share keeps declining an agent without a filter, and keeps getting it. That is legal.
checks: [fairness.drf-order]
steps:
  - {do: subscribe, framework: big}
  - {do: accept, agent: agent-0, ops: [{do: launch, resources: "cpus:1000;mem:4000"}]}
  - {do: subscribe, framework: small, roles: [batch]}
  - {do: decline, framework: big, agent: agent-2}
  - {do: decline, framework: small, agent: agent-2}
  - {do: decline, framework: small, agent: agent-2}
  - {do: decline, framework: small, agent: agent-2}
