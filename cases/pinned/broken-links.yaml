format: 1
about: A scheduler's link stalls, goes half-open, is cut inside a record, and loses a reply.
checks: [offers.invalid-after-disconnect, tasks.reconcile-explicit]
steps:
  - {do: subscribe, framework: f}
  - {do: subscribe, framework: g}
  - {do: stall, framework: f}
  - {do: lose-reply}
  - {do: take-over, framework: f, flaw: half-open}
  - {do: accept, offers: [stale], ops: [{do: launch}]}
  - {do: disconnect, framework: f, flaw: mid-record}
