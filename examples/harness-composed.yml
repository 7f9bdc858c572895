# Harness's actions among your own steps, with a database. Set the secret POSTGRES_PASSWORD, and in .github/harness.yml:
#   sandbox: { ports: [5432] }
#   ci: { env: { DATABASE_URL: "postgres://app:app@127.0.0.1:5432/app" } }
# Add harness-hourly.yml and harness-daily.yml beside it.
name: Harness

on:
  issues: { types: [labeled, unlabeled, closed] }
  issue_comment: { types: [created] }
  pull_request_review: { types: [submitted] }
  workflow_dispatch:
    inputs:
      issue:
        description: An issue's number or URL, or "doctor" to check the set-up. Leave it empty to warm the dependency cache.

permissions: { contents: write, issues: write, pull-requests: write, actions: write, statuses: write, checks: read }

jobs:
  harness:
    if: >-
      github.event_name == 'workflow_dispatch' || github.event.label.name == 'harness-ready' ||
      startsWith(github.event.comment.body, '/harness') ||
      (github.event.action == 'closed' && contains(github.event.issue.labels.*.name, 'harness-ready')) ||
      (github.event.review.state == 'changes_requested' && startsWith(github.event.pull_request.head.ref, 'harness/') &&
      github.event.pull_request.head.repo.full_name == github.repository)
    runs-on: ubuntu-24.04
    services:
      postgres:
        image: postgres:17
        ports: ["5432:5432"]
        env:
          POSTGRES_PASSWORD: ${{ secrets.POSTGRES_PASSWORD }}
        options: --health-cmd "pg_isready --host 127.0.0.1" --health-interval 2s --health-retries 30
    steps:
      # Your steps run outside the sandbox, so they must not check out or run anything from Harness's branches.
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - name: Make a database user who is no superuser
        run: psql -h 127.0.0.1 -U postgres -c "create role app login password 'app'" -c "create database app owner app"
        env:
          PGPASSWORD: ${{ secrets.POSTGRES_PASSWORD }}

      - if: inputs.issue == 'doctor'
        uses: OWNER/harness/actions/doctor@v1
        env:
          GLM_API_KEY: ${{ secrets.GLM_API_KEY }}
      - id: plan
        if: inputs.issue != 'doctor'
        uses: OWNER/harness/actions/plan@v1
        env:
          GLM_API_KEY: ${{ secrets.GLM_API_KEY }}
      - if: steps.plan.outputs.active == 'true'
        uses: OWNER/harness/actions/execute@v1
        with:
          issue: ${{ steps.plan.outputs.issue }}
        env:
          GLM_API_KEY: ${{ secrets.GLM_API_KEY }}

      # A step with nothing due exits at once. Further rounds and fixes go on in a new workflow run.
      - if: steps.plan.outputs.active == 'true'
        uses: OWNER/harness/actions/review@v1
        with:
          issue: ${{ steps.plan.outputs.issue }}
        env:
          GLM_API_KEY: ${{ secrets.GLM_API_KEY }}
      - if: steps.plan.outputs.active == 'true'
        uses: OWNER/harness/actions/review@v1
        with:
          issue: ${{ steps.plan.outputs.issue }}
        env:
          GLM_API_KEY: ${{ secrets.GLM_API_KEY }}
      - if: steps.plan.outputs.active == 'true'
        uses: OWNER/harness/actions/review@v1
        with:
          issue: ${{ steps.plan.outputs.issue }}
        env:
          GLM_API_KEY: ${{ secrets.GLM_API_KEY }}

      - id: reconcile
        if: always() && steps.plan.outcome != 'skipped'
        uses: OWNER/harness/actions/reconcile@v1
        with:
          issue: ${{ steps.plan.outputs.issue }}
          outcome: ${{ job.status }}
      - name: Link the pull request
        if: steps.reconcile.outputs.pr-url != ''
        run: echo "Ready for review at $PR_URL" >>"$GITHUB_STEP_SUMMARY"
        env:
          PR_URL: ${{ steps.reconcile.outputs.pr-url }}
