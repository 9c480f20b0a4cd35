# What no client of Mesos can know to be wrong. Any other tamper that goes unnoticed fails `make tampers`,
# and so does a pattern that excuses nothing. A pattern is "KIND FIELD ACTION", with * and {a,b}; the first match holds.
# Tampers of the classes clock, prose and fresh id are left out of the score. Those of the class other count as missed.
# An entry of the class fresh id holds only where no earlier message had the value.
format: 1
entries:
  - class: clock
    reason: These are readings of a daemon's clock, which need not agree with the client's.
    tampers:
      - "* *.timestamp change"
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
