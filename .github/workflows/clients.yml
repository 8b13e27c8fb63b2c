name: clients

# The clients change under us, so this follows the calendar and not our commits.
on:
  schedule:
    - cron: "23 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  clients:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/setup-node@v5
        with:
          node-version: "22"
      - name: Allow a user to make a network namespace, which Ubuntu forbids by default
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: make test-clients
