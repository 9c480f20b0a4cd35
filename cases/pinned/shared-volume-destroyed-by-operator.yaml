format: 1
about: All offers of a shared volume are rescinded when the operator destroys it.
checks: [offers.conserved]
steps:
  - {do: subscribe, framework: f, roles: [web]}
  - {do: accept, agent: agent-0, ops: [{do: launch}, {do: reserve, resources: "disk:512"}, {do: create, shared: true}]}
  - {do: subscribe, framework: g, roles: [web]}
  - {do: finish}
  - {do: operate, ops: [{do: destroy}]}
