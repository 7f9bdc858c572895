name: Harness sweep
description: Finds stalled runs, dispatches those that are due, picks up missed labels and tidies up. For a schedule.
inputs:
  step:
    description: stalls for the stall detector, retries for the retry sweeper, or all for both.
    default: all
  workflow:
    description: The file name of the workflow that runs issues, for a run that has not been in one yet. By default, the one that is running.
  github-token:
    description: Writes the state branch and comments, and dispatches and cancels workflow runs.
    default: ${{ github.token }}
outputs:
  stalled:
    description: A JSON list of the runs that were taken from their owners.
  dispatched:
    description: A JSON list of the runs that were dispatched.
  lessons-due:
    description: In harness-daily.yml, true when the learn action should run next.
runs:
  using: node24
  main: ../../dist/sweep/index.js
