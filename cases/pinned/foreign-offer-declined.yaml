format: 1
about: A framework that declines another's offer must not take it away.
checks: [offers.isolated]
steps:
  - {do: subscribe, framework: f}
  - {do: subscribe, framework: g}
  - {do: decline, framework: g, offers: [foreign]}
