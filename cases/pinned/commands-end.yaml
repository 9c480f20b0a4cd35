format: 1
about: A command task ends as its command does, or as killed (MESOS-9212).
checks: [tasks.updates-caused, tasks.updates-take-turns]
steps:
  - {do: subscribe, framework: f}
  - {do: accept, ops: [{do: launch, command: sleep}]}
  - {do: accept, ops: [{do: launch, command: succeed}]}
  - {do: accept, ops: [{do: launch, command: fail}]}
  - {do: kill, task: t1}
