format: 1
about: A volume for a role with a very long name must not end the agent.
checks: [cluster.survives]
steps:
  - {do: operate, agent: agent-0, ops: [{do: reserve, resources: "disk:512", flaw: long-role}]}
  - {do: operate, ops: [{do: create}]}
