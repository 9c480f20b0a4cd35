# What no client of Mesos can know to be wrong. Any other tamper that goes unnoticed fails `make tampers`,
# and so does a pattern that excuses nothing. A pattern is "KIND FIELD ACTION", with * and {a,b}; the first match holds.
# Tampers of the classes clock, prose and fresh id are left out of the score. Those of the class other count as missed.
format: 1
entries:
  - class: clock
    reason: These are readings of a daemon's clock, which need not agree with the client's.
    tampers:
      - "* *.timestamp change"
      - "* *registered_time.nanoseconds change"
  - class: prose
    reason: A status's message is optional text for people, and no document gives its words (mesos.proto).
    tampers:
      - "* *.{status,statuses}.message"
      - "scheduler:ERROR error.message change"
