format: 1
about: Each kind of bad offer id, beside a good one.
checks: [offers.no-leak-on-invalid-accept, offers.single-use, offers.rescind-final]
steps:
  - {do: subscribe, framework: f}
  - {do: accept, offers: [held, unknown], ops: [{do: launch}]}
  - {do: accept, offers: [held, used], ops: [{do: launch}]}
  - {do: accept, offers: [held, again], ops: [{do: launch}]}
  - {do: accept, offers: [held, other-agent], ops: [{do: launch-group}]}
  - {do: schedule, agents: [agent-0, agent-1, agent-2]}
  - {do: accept, offers: [rescinded, held], ops: [{do: launch}]}
  - {do: accept, ops: [{do: launch}, {do: launch, flaw: too-large}]}
