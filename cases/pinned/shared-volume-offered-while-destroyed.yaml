format: 1
about: A shared volume is not offered again while it is being destroyed. It fails only if the allocator runs at that moment, so use --repeat.
checks: [offers.conserved]
cluster: {allocation_interval: 1ms}
steps:
  - {do: subscribe, framework: f, roles: [web]}
  - {do: accept, agent: agent-0, ops: [{do: launch}, {do: reserve, resources: "disk:512"}, {do: create, shared: true}]}
  - {do: subscribe, framework: g, roles: [web]}
  - {do: finish}
  - {do: accept, framework: f, ops: [{do: destroy}]}
