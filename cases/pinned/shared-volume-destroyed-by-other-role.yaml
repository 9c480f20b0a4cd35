format: 1
about: All offers of a shared volume are rescinded when a framework destroys it, also those to a role below.
checks: [offers.conserved]
steps:
  - {do: subscribe, framework: f, roles: [web]}
  - {do: accept, agent: agent-0, ops: [{do: launch}, {do: reserve, resources: "disk:512"}, {do: create, shared: true}]}
  - {do: subscribe, framework: g, roles: [web/api]}
  - {do: finish}
  - {do: accept, framework: f, ops: [{do: destroy}]}
