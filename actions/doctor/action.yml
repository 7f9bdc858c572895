name: Harness doctor
description: Checks all that a run needs on this runner, gives the fix for each failure, and fails if there is one.
inputs:
  github-token:
    description: The token that is checked. Nothing is written with it.
    default: ${{ github.token }}
  publish-token:
    description: The publishing token, to check that it can push.
  app-id:
    description: With app-key, a GitHub App to publish as, in place of publish-token.
  app-key:
    description: The private key of that app.
runs:
  using: node24
  main: ../../dist/doctor/index.js
