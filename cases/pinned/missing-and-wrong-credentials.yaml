format: 1
about: A subscription, a read, a DECLINE and a reservation are each refused without credentials, and with wrong ones.
checks: [http.credentials-required]
steps:
  - {do: subscribe, framework: a}
  - {do: trespass}
  - {do: trespass, pick: 1}
  - {do: trespass, pick: 2}
  - {do: trespass, pick: 3}
  - {do: trespass, flaw: wrong-secret}
  - {do: trespass, pick: 1, flaw: unknown-principal}
  - {do: trespass, pick: 2, flaw: unknown-principal}
  - {do: trespass, pick: 3, flaw: wrong-secret}
