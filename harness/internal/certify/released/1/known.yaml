# The known defects of certification plan 1. It never changes.
format: 1
defects:
  - id: MESOS-7882
    symptom: Any update of the maintenance schedule rescinds the offers of every agent.
    case: maintenance-rescinds-all
    signatures: [{property: maintenance.rescind-scoped, kind: unaffected-agent}]

  - id: MESOS-9616
    symptom: The filter of an ACCEPT also hides what that ACCEPT reserved.
    through: 1.7.2
    case: reservation-behind-filter
    avoid: [accept/reserve/filtered, accept/unreserve/filtered, accept/create/filtered]
    signatures: [{property: filters.cover-only-declined, kind: not-offered}]

  - id: MESOS-9619
    symptom: A task group whose tasks take the same port is launched, and later aborts the master.
    through: 1.7.2
    case: group-shares-port
    avoid: [accept/launch-group/same-port]
    signatures:
      - {property: tasks.ports-exclusive, kind: launched-same-port}
      - {property: cluster.survives, kind: "master sorter.*", detail: 'contains\(toRemove\)'}

  - id: MESOS-9856
    symptom: Reviving one role clears the filters of all of the framework's roles.
    through: 1.8.0
    case: revive-one-role
    signatures: [{property: filters.revive-scoped, kind: offered}]

  - id: MESOS-2842
    symptom: A framework can be taken over under another principal.
    through: 1.7.3
    case: takeover-by-other-principal
    avoid: [take-over/other-principal]
    signatures: [{property: frameworks.principal-fixed, kind: accepted-other-principal}]

  - id: MESOS-9124
    symptom: An agent that returns with new attributes lifts the suppression of frameworks that had filtered it.
    through: 1.7.2
    case: suppressed-through-agent-change
    signatures: [{property: agents.suppression-survives, kind: offered}]

  - id: MESOS-9554
    symptom: A framework that cannot see refined reservations keeps them from the others in its role.
    through: 1.7.1
    case: incapable-framework-first
    signatures: [{property: fairness.no-starvation, kind: behind-incapable-framework}]

  - id: MESOS-9870
    symptom: Adding or dropping a role and its suppression in one SUBSCRIBE aborts the master.
    through: 1.8.0
    case: new-role-suppressed
    avoid: [reconnect/roles, take-over/roles]
    signatures: [{property: cluster.survives, kind: "master .*", detail: 'suppressed\.'}]

  - id: MC-1
    symptom: A scheduler call of type UNKNOWN aborts the master.
    case: call-of-unknown-type
    avoid: [request/unknown-type]
    signatures: [{property: cluster.survives, kind: "master .*", detail: 'call_types\.contains'}]

  - id: MC-2
    symptom: A task group that names one task id twice aborts the master (1.7.1 drops it without an answer).
    case: group-repeats-task-id
    avoid: [accept/launch-group/duplicate-id]
    signatures:
      - {property: cluster.survives, kind: "master .*", detail: Duplicate task}
      - {property: tasks.group-atomic, kind: launched-duplicate-id, detail: got no update}

  - id: MC-3
    symptom: A command task with the id of an executor on its agent, such as a command task that has just ended, aborts the agent.
    case: task-id-reused
    avoid: [accept/launch/reused-id, accept/launch/executor-id]
    signatures: [{property: cluster.survives, kind: "agent .*", detail: "Check failed: executor == nullptr"}]

  - id: MC-4
    symptom: When a framework shrinks a volume, as much of its other reserved disk is never offered again.
    from: 1.7.3
    case: shrunk-disk
    avoid: [accept/shrink/valid]
    signatures: [{property: volumes.reoffered, kind: not-offered, detail: 'disk\('}]

  - id: MC-5
    symptom: Any framework can take away another's offer by declining or accepting its id.
    case: foreign-offer-declined
    avoid: [accept/foreign, decline/foreign]
    signatures: [{property: offers.isolated, kind: offer-lost}]

  - id: MC-6
    symptom: Any framework can answer another's inverse offer in its name.
    case: foreign-inverse-offer
    avoid: [accept-inverse/foreign-offer, decline-inverse/foreign-offer]
    signatures: [{property: offers.isolated, kind: inverse-offer-lost}]

  - id: MC-7
    symptom: A call for an unknown framework gets 400, not the documented 403.
    case: call-of-unknown-framework
    signatures: [{property: http.unsubscribed-forbidden, kind: unknown-framework-bad-request}]

  - id: MC-8
    symptom: An unforced quota limit above the size of the cluster is accepted.
    case: quota-beyond-cluster
    from: 1.9.0
    signatures: [{property: quota.calls-validated, kind: accepted-limit-above-cluster}]

  - id: MC-9
    symptom: A quota on ports is accepted.
    case: quota-on-ports
    from: 1.9.0
    signatures: [{property: quota.calls-validated, kind: accepted-not-scalar}]

  - id: MC-11
    symptom: A PARTITION_AWARE framework gets TASK_LOST when its task's agent is removed.
    case: aware-task-on-down-machine
    signatures: [{property: tasks.states-match-capability, kind: lost-agent-removed}]

  - id: MC-12
    symptom: A PARTITION_AWARE framework that does not checkpoint gets TASK_LOST when its task's agent disconnects.
    case: aware-task-on-dead-agent
    signatures: [{property: tasks.states-match-capability, kind: lost-agent-disconnected}]

  - id: MC-13
    symptom: The operator stream has no AGENT_REMOVED for an agent that is marked gone.
    case: gone-agent-event
    signatures: [{property: operator.events-match-state, kind: differs, detail: should not have agent}]

  - id: MC-10
    symptom: An agent that is listed as DRAINED and then reactivated drops new tasks while any executor is left on it.
    case: launch-after-drain
    from: 1.9.0
    signatures: [{property: tasks.valid-launch-runs, kind: ended-agent-draining}]

  - id: MC-14
    symptom: If an agent is scheduled for maintenance while it is deactivated or disconnected, its frameworks never get the inverse offer.
    case: inverse-offer-after-reactivation
    signatures: [{property: maintenance.inverse-offered, kind: missing-after-return}]

  - id: MC-15
    symptom: Acknowledging an operation's status under another agent's id aborts the master.
    from: 1.8.0
    case: operation-acknowledged-to-wrong-agent
    avoid: [acknowledge/operation-wrong-agent]
    signatures: [{property: cluster.survives, kind: "master .*", detail: "'operation' Must be non NULL"}]

  - id: MC-16
    symptom: Reserving an amount of zero aborts the master.
    case: reserve-nothing
    avoid: [accept/reserve/nothing, operate/reserve/nothing]
    signatures: [{property: cluster.survives, kind: "master .*", detail: "CHECK_SOME.providerId.: .* determine resource provider"}]

  - id: MC-17
    symptom: A CREATE that names one shared volume twice aborts the master.
    case: shared-volume-twice
    avoid: [accept/create/twice, operate/create/twice]
    signatures: [{property: cluster.survives, kind: "master .*", detail: removedAllocationQuantities}]

  - id: MC-18
    symptom: Creating a volume for a role whose name has more than 255 characters ends the agent.
    case: volume-of-long-role
    avoid: [operate/reserve/long-role]
    signatures: [{property: cluster.survives, kind: "agent .*", detail: Failed to create the persistent volume}]

  - id: MC-19
    symptom: When an unreachable agent returns with a task of a framework that was torn down meanwhile, the master aborts.
    from: 1.10.0
    case: teardown-while-unreachable
    avoid: [teardown/agent-unreachable]
    signatures:
      - {property: cluster.survives, kind: "master hierarchical.*", detail: "'get_.role.' Must be SOME|scalars does not contain"}

  - id: MC-20
    symptom: An agent that is killed while it checkpoints a reservation or a volume can never start again.
    from: 1.8.0
    case: agent-killed-after-reserving
    rare: true
    signatures: [{property: cluster.survives, kind: "agent .*", detail: "Failed to perform recovery: Failed to rename target resources"}]

  - id: MC-21
    symptom: When a framework destroys a shared volume, offers of it to other roles are not rescinded.
    case: shared-volume-destroyed-by-other-role
    signatures: [{property: offers.conserved, kind: volume-destroyed-in-other-role}]

  - id: MC-22
    symptom: When the operator destroys a shared volume, only one of the offers of it is rescinded.
    case: shared-volume-destroyed-by-operator
    signatures: [{property: offers.conserved, kind: volume-destroyed-by-operator}]

  - id: MC-23
    symptom: A shared volume can be offered again while it is being destroyed, and the master then aborts.
    case: shared-volume-offered-while-destroyed
    rare: true
    signatures:
      - {property: offers.conserved, kind: volume-offered-while-destroyed}
      - {property: cluster.survives, kind: "master sorter.*", detail: 'after offering a destroyed volume: .*contains\(quantitiesToRemove\)'}

  - id: MC-24
    symptom: A new weight is ignored if only the roles below its role have frameworks.
    case: weight-of-parent-role
    signatures: [{property: fairness.drf-order, kind: weight-of-parent-ignored}]

  - id: MC-25
    symptom: Reserved and unreserved amounts that add up to exactly the minimum size are not offered.
    case: exactly-the-minimum
    signatures: [{property: offers.conserved, kind: exactly-the-minimum}]
