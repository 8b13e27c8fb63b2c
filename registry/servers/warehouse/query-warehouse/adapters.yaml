adapters:
  - to: 2.0.0
    call:
      - op: default
        path: /timeout_ms
        value: 30000
        reason: Callers of 1.0.0 state no time limit, and their look-ups take seconds.
