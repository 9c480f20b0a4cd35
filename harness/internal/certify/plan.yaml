# The sizes of the plan that is played. Its properties, pinned cases and known defects are those of this release.
format: 1
fixed: 240 # cases from the fixed seed
fresh: 120 # cases from the fresh seed

# A topic that is short of exercises gets up to this many more batches, aimed at it.
rounds: 8
batch_size: 30
batch_sizes: {agents: 20, failover: 6, http: 12, operations: 12} # the topics whose cases are slow

# How often a required property must be exercised. Only one that few cases reach needs a line below.
minimum: 10
minimums:
  agents.checkpointed-tasks-survive: 3
  agents.reboot-ends-tasks: 3
  agents.returned-tasks-reported: 1
  agents.suppression-survives: 1
  agents.uncheckpointed-tasks-end: 3
  agents.unreachable-reported: 1
  failover.deactivation-survives: 1
  failover.offers-die-with-master: 1
  failover.quota-survives: 1
  failover.reconciliation-converges: 1
  failover.registry-survives: 1
  failover.schedule-survives: 1
  failover.tasks-survive: 1
  failover.weights-survive: 1
  filters.expire: 3
  filters.revive-scoped: 1
  frameworks.principal-fixed: 3
  http.heartbeats: 1
  maintenance.drain-completes-first: 1
  operations.retried: 1
  reservations.static-kept: 3
  tasks.group-fails-together: 1
  tasks.retries-equal: 1
  tasks.updates-retried: 1
  volumes.shared-needs-capability: 3
