format: 1
about: A new weight of a role counts for the frameworks in the roles below it.
checks: [fairness.drf-order]
steps:
  - {do: subscribe, framework: f, roles: [web/api]}
  - {do: subscribe, framework: g, roles: [batch]}
  - {do: decline, framework: f}
  - {do: weigh, role: web, weight: 5}
  - {do: decline, framework: f}
