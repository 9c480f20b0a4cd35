format: 1
about: An agent that comes back with new attributes does not lift a suppression (MESOS-9124).
checks: [agents.suppression-survives, agents.resources-survive]
steps:
  - {do: subscribe, framework: f}
  - {do: suppress}
  - {do: decline, offers: [all], refuse: 3600}
  - {do: kill-agent, agent: agent-0}
  - {do: restore-agent, flaw: grown}
