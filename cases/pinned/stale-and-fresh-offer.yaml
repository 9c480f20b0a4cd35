format: 1
about: A scheduler keeps an offer across a reconnect, then launches on it together with a fresh one.
checks: [offers.no-leak-on-invalid-accept, offers.invalid-after-disconnect]
steps:
  - {do: subscribe, framework: f, without: [partition-aware]}
  - {do: reconnect}
  - {do: accept, offers: [stale, held], ops: [{do: launch}]}
  - {do: take-over}
  - {do: accept, offers: [held, stale], ops: [{do: launch}]}
