format: 1
about: A framework that answers another's inverse offer must not take it away.
checks: [offers.isolated]
steps:
  - {do: subscribe, framework: f}
  - {do: schedule, agents: [agent-0, agent-1, agent-2]}
  - {do: subscribe, framework: g}
  - {do: decline-inverse, flaw: foreign-offer}
