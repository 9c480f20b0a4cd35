format: 1
about: When the leader of three masters is killed, one other takes over, and the rest redirect to it.
checks: [failover.one-leader, failover.followers-redirect, failover.tasks-survive]
cluster: {durable: true, masters: 3}
steps:
  - {do: subscribe, framework: f}
  - {do: accept, agent: agent-0, ops: [{do: launch}]}
  - {do: ask-masters}
  - {do: restart-master}
  - {do: ask-masters}
  - {do: reconnect}
  - {do: reconcile}
