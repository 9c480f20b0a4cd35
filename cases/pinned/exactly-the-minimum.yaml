format: 1
about: 0.009 unreserved and 0.001 reserved cpus make the minimum of 0.01, and are offered.
checks: [offers.conserved]
steps:
  - {do: subscribe, framework: f}
  - {do: accept, agent: agent-0, ops: [{do: reserve, resources: "cpus:0.001"}]}
  - {do: accept, agent: agent-0, ops: [{do: launch, resources: "cpus:3.89;mem:4064"}]}
