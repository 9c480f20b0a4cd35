format: 1
about: Heartbeats go on.
checks: [http.heartbeats]
steps:
  - {do: subscribe, framework: f}
  - {do: await-heartbeat}
