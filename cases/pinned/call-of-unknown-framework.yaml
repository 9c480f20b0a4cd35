format: 1
about: A call for a framework that is not subscribed gets 403.
checks: [http.unsubscribed-forbidden]
steps:
  - {do: subscribe, framework: f}
  - {do: request, flaw: unknown-framework}
