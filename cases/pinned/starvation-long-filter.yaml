format: 1
about: Once the framework with the low share declines for long, the starved one gets the agent.
checks: [fairness.no-starvation]
steps:
  - {do: subscribe, framework: big}
  - {do: accept, agent: agent-0, ops: [{do: launch, resources: "cpus:1000;mem:4000"}]}
  - {do: subscribe, framework: small, roles: [batch]}
  - {do: decline, framework: big, agent: agent-2}
  - {do: decline, framework: small, agent: agent-2}
  - {do: decline, framework: small, agent: agent-2}
  - {do: decline, framework: small, agent: agent-2, refuse: 31536000}
  - {do: accept, framework: big, agent: agent-2, ops: [{do: launch}]}
