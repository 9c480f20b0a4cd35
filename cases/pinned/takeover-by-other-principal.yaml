format: 1
about: A framework cannot be taken over under another principal (MESOS-2842).
checks: [frameworks.principal-fixed]
steps:
  - {do: subscribe, framework: f}
  - {do: take-over, flaw: other-principal}
