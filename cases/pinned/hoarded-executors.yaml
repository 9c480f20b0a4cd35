format: 1
about: A scheduler hoards its offers while many one-executor tasks end. All comes back, and the fragments launch one task as large as the agent (MESOS-8209).
checks: [offers.executor-resources-return]
steps:
  - {do: subscribe, framework: f}
  - {do: accept, agent: agent-0, ops: [{do: launch}, {do: launch}, {do: launch}]}
  - {do: finish}
  - {do: exit-executor}
  - {do: finish}
  - {do: exit-executor}
  - {do: finish}
  - {do: exit-executor}
  - {do: accept, agent: agent-0, offers: [same-agent], ops: [{do: launch, resources: "cpus:3.9;mem:4064"}]}
