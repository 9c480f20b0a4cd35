# What no client of Mesos can know to be wrong. Any other tamper that goes unnoticed fails `make tampers`,
# and so does a pattern that excuses nothing. A pattern is "KIND FIELD ACTION", with * and {a,b}; the first match holds.
# Tampers of the classes clock, prose and fresh id are left out of the score. Those of the class other count as missed.
# An entry of the class fresh id holds only where no earlier message had the value.
# "in" narrows an entry to some recordings. The entries at the end, marked knowable, are gaps in the judge.
format: 1
entries:
  - class: clock
    reason: These are readings of a daemon's clock, which need not agree with the client's.
    tampers:
      - "* *.timestamp{,.nanoseconds} change"
      - "* *.{registered,reregistered,unreachable,estimated_drain_start}_time.nanoseconds change"

  - class: prose
    reason: A message is text for people, and no document gives its words. That of a status is optional (mesos.proto).
    tampers:
      - "* *.{status,statuses}.message"
      - "scheduler:ERROR error.message change"

  - class: fresh id
    reason: The agent or the executor that makes an update draws its uuid at random.
    tampers:
      - "scheduler:UPDATE* *.status.{uuid,uuid.value} change"
  - class: fresh id
    reason: The kernel chooses an executor's pid.
    tampers:
      - "* *.container_status.executor_pid change"

  - class: other
    reason: >-
      Updates that need an acknowledgement are delivered at least once (high-availability-framework-guide.md),
      so one may come twice before it is acknowledged.
    tampers:
      - "scheduler:UPDATE:*:SOURCE_{AGENT,EXECUTOR}* event repeat"
      - "scheduler:UPDATE_OPERATION_STATUS:OPERATION_FINISHED event repeat"
  - class: other
    reason: >-
      Heartbeats are promised only "periodically", at an interval that the master chooses (scheduler-http-api.md,
      operator-http-api.md). A history that is shorter than the interval cannot show that one is missing or extra,
      or that the interval is another.
    tampers:
      - "{scheduler,operator}:HEARTBEAT event {drop,repeat}"
      - "{scheduler,operator}:SUBSCRIBED subscribed.heartbeat_interval_seconds change"
  - class: other
    reason: >-
      The agent forwards an update without a container's status if the container is gone by the time that it asks
      (Slave::_statusUpdate), and without the pid if only the launcher's answer fails
      (MesosContainerizerProcess::status). A client cannot see either race.
    tampers:
      - "scheduler:UPDATE:*:SOURCE_EXECUTOR* update.status.container_status{,.executor_pid} remove"
  - class: other
    reason: >-
      The default executor puts a container's id into each update itself (default_executor.cpp). If the agent then
      cannot get that container's status, it adds no address (Slave::_statusUpdate).
    in: kill-while-group-starts
    tampers:
      - "scheduler:UPDATE:TASK_STARTING:SOURCE_EXECUTOR update.status.container_status.network_infos remove"
  - class: other
    reason: >-
      FAILURE has the status with which an executor ended, if the agent could learn it (scheduler.proto). No one told
      these executors how to end.
    in: "{*/,}{drain-empty-agent,launch-after-drain}"
    tampers:
      - "scheduler:FAILURE failure.status change"
  - class: other
    reason: >-
      The master sends a KILL again each time that an agent registers with the task still alive
      (Master::reconcileKnownSlave), and a client cannot see how often it registers after a cut link.
    in: kill-lost-with-link
    tampers:
      - "executor:KILL event repeat"
  - class: other
    reason: Mesos's TASK_LOST here is the defect MC-11, and the TASK_GONE that the tamper drew is a right answer.
    in: aware-task-on-down-machine
    tampers:
      - "scheduler:UPDATE:TASK_LOST:SOURCE_MASTER:REASON_AGENT_REMOVED update.status.state change"
  - class: other
    reason: Inverse offers are promised only to the frameworks that use resources on the machine (maintenance.md).
    in: maintenance-rescinds-all
    tampers:
      - "scheduler:INVERSE_OFFERS event drop"
  - class: other
    reason: An event without a type decodes as UNKNOWN, as one of a later version does. It is then a lost heartbeat.
    tampers:
      - "operator:HEARTBEAT type remove"
  - class: other
    reason: >-
      These are optional, and master.proto does not say when the times are set. An agent without "deactivated" reads
      as one that is not.
    tampers:
      - "{read,operator}:* *.{reregistered,unregistered,estimated_drain_start}_time remove"
      - "operator:FRAMEWORK_ADDED *.registered_time remove"
      - "{read,operator}:* *.deactivated remove"
  - class: other
    reason: An agent that joins may run another build than its master, and nothing else tells its version.
    tampers:
      - "operator:AGENT_ADDED agent_added.agent.version change"
  - class: other
    reason: >-
      A framework's total sums the ports of all agents, and loses those that two have in common when one's are
      taken away (master.hpp, MESOS-2373). It then depends on an order that a client cannot see.
    tampers:
      - "{read,operator}:* *.frameworks.offered_resources.ranges.range{,.begin,.end}"
  - class: other
    reason: A role whose quota was taken away has the default quota, whether or not GET_QUOTA lists it as that.
    tampers:
      - "read:GET_QUOTA get_quota.status.{configs,infos} remove"

  # What follows is not unknowable. A client could know, and the judge does not check it.
  - class: other
    knowable: true
    reason: The judge does not trust the reads of the step before a known crash.
    in: shared-volume-offered-while-destroyed
    tampers:
      - "read:*"
      - "reply:operator:GET_TASKS:200"
  - class: other
    knowable: true
    reason: The judge does not await the KILL of a drain, or the SHUTDOWN from an agent that is told to go.
    tampers:
      - "executor:{KILL,SHUTDOWN} event drop"
  - class: other
    knowable: true
    reason: The judge takes any 403 on a read for the work of ACLs, even on a cluster that has none.
    tampers:
      - "reply:operator:{GET_*,SUBSCRIBE}:200 status change"
  - class: other
    knowable: true
    reason: The judge lets these calls be refused, though their effects follow.
    in: "{volume-of-long-role,task-id-reused}"
    tampers:
      - "reply:operator:RESERVE_RESOURCES:202 status change"
      - "reply:scheduler:KILL:202 status change"
  - class: other
    knowable: true
    reason: The judge does not miss these inverse offers, though the framework has a task on one of their agents.
    in: "{every-invalid-offer,failover-with-schedule,aware-task-on-down-machine}"
    tampers:
      - "scheduler:INVERSE_OFFERS event drop"
      - "scheduler:INVERSE_OFFERS inverse_offers.inverse_offers remove"
  - class: other
    knowable: true
    reason: The judge does not miss a port in this offer.
    in: task-id-reused
    tampers:
      - "scheduler:OFFERS offers.offers.resources.ranges.range.begin change"
  - class: other
    knowable: true
    reason: The judge does not require these fields of the operator API.
    tampers:
      - "read:* *.drain_info.config remove"
      - "read:GET_QUOTA get_quota.status.{configs,infos}.role"
      - "read:GET_STATE *.frameworks.recovered remove"
      - "operator:TASK_UPDATED:*:SOURCE_MASTER:* task_updated.status.timestamp remove"
  - class: other
    knowable: true
    reason: The judge compares these only loosely while an agent returns.
    in: "{*/,}{watch-before-agent-returns,unreachable-and-back}"
    tampers:
      - "read:* *.recovered_agents remove"
      - "read:GET_STATE *.{recovered_agents.id.value,agents.active} change"
      - "read:GET_FRAMEWORKS *.frameworks.{allocated,offered}_resources remove"
      - "read:GET_TASKS get_tasks.tasks.statuses remove"
  - class: other
    knowable: true
    reason: The judge does not compare these in the recordings that are named.
    in: "{1.9.0/launch-after-drain,foreign-inverse-offer,graceful-shutdown,end-learned-from-retry}"
    tampers:
      - "read:GET_AGENTS *.allocated_resources.scalar.value change"
      - "read:GET_MAINTENANCE_STATUS *.draining_machines.statuses{,.timestamp} remove"
      - "read:GET_FRAMEWORKS *.frameworks.offered_resources remove"
      - "operator:TASK_UPDATED:* task_updated.state change"
