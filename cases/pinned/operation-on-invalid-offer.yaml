format: 1
about: An operation with an id is answered even if it is dropped (MESOS-8781).
checks: [operations.answered, operations.reconciled]
steps:
  - {do: subscribe, framework: f}
  - {do: accept, offers: [held, unknown], ops: [{do: reserve, feedback: true}]}
  - {do: accept, ops: [{do: reserve, feedback: true, flaw: other-role}]}
  - {do: reconcile-operations}
