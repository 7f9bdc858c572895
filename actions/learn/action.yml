name: Harness learn
description: Reads the finished runs, and proposes lessons and changes to profiles in one pull request. For a schedule.
inputs:
  github-token:
    description: Reads the runs' pull requests, and writes the state branch, the proposal's branch and its pull request.
    default: ${{ github.token }}
  publish-token:
    description: Opens the pull request, so that its CI starts without approval.
  app-id:
    description: With app-key, a GitHub App to publish as, in place of publish-token.
  app-key:
    description: The private key of that app.
outputs:
  outcome:
    description: proposed, nothing_new, too_few_runs, nothing_learned, held or overtaken.
  pr-url:
    description: The pull request, once there is one.
runs:
  using: node24
  main: ../../dist/learn/index.js
