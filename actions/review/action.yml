name: Harness review
description: Holds one review round, if one is due.
inputs:
  issue:
    description: The number of the issue, or an item's URL or run id. By default, the one that the event or the dispatch names.
  github-token:
    description: Reads the repository, and writes the state branch, the work branch and the comment.
    default: ${{ github.token }}
  timeout-minutes:
    description: The time limit of the job. Harness saves its work shortly before it, and goes on in a new workflow run.
    default: "360"
outputs:
  issue:
    description: The number of the issue, or an item's run id; empty when the event started no run.
  run-id:
    description: The id of the run, such as GH-42.
  status:
    description: queued, running, reviewing, retrying, waiting, succeeded, failed or cancelled.
  phase:
    description: planning, executing, reviewing, fixing, reconciling or done.
  pr-url:
    description: The pull request, once there is one.
  active:
    description: true while this workflow run holds the run and has work left.
  settled:
    description: true once no review round is left for this workflow run; otherwise empty.
runs:
  using: node24
  main: ../../dist/review/index.js
