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
    steps:
      - uses: OWNER/harness@v1
        env:
          GLM_API_KEY: ${{ secrets.GLM_API_KEY }}
          DEEPSEEK_API_KEY: ${{ secrets.DEEPSEEK_API_KEY }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
          OPENROUTER_API_KEY: ${{ secrets.OPENROUTER_API_KEY }}
          HARNESS_SECRETS: ${{ secrets.HARNESS_SECRETS }}
