format: 1
about: A role with no quota is offered its reservation while another's guarantee holds the rest back (MESOS-8293).
checks: [reservations.reoffered]
steps:
  - {do: operate, agent: agent-0, role: web, ops: [{do: reserve}]}
  - {do: quota, role: db, guarantee: "cpus:11;mem:12032"}
  - {do: subscribe, framework: f}
