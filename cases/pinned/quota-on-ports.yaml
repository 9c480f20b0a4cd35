format: 1
about: A quota on ports is refused.
checks: [quota.calls-validated]
steps:
  - {do: quota, role: web, flaw: not-scalar}
