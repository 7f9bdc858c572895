name: Harness reconcile
description: Publishes the reviewed work as a pull request, then closes the workflow run whatever happened in it.
inputs:
  issue:
    description: The number of the issue, or an item's URL or run id. By default, the one that the event or the dispatch names.
  github-token:
    description: Reads the repository, and writes the state branch, the work branch and the comment.
    default: ${{ github.token }}
  timeout-minutes:
    description: The time limit of the job. Harness saves its work shortly before it, and goes on in a new workflow run.
    default: "360"
  outcome:
    description: How the earlier jobs ended. One of success, failure and cancelled.
    default: success
  publish-token:
    description: Pushes the branch of the pull request and opens it, so that its CI starts without approval.
  app-id:
    description: With app-key, a GitHub App to publish as, in place of publish-token.
  app-key:
    description: The private key of that app.
  signing-key:
    description: An SSH private key with no passphrase, which signs the commits of the pull request.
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
  main: ../../dist/reconcile/index.js
