# Recovers stalled runs and follows pull requests. Harness switches this workflow on and off, by this file's name.
name: Harness hourly sweep

on:
  schedule: [{ cron: "23 * * * *" }]

permissions: { contents: write, issues: write, pull-requests: write, actions: write, statuses: write, checks: read }

jobs:
  sweep:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: OWNER/harness/actions/sweep@v1
        with:
          workflow: harness.yml
        env:
          HARNESS_SECRETS: ${{ secrets.HARNESS_SECRETS }}
