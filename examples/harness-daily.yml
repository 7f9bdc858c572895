# Catches missed events, wakes the hourly sweep, and does what else is due. Keep this file's name.
name: Harness daily sweep

on:
  schedule: [{ cron: "41 5 * * *" }]
  workflow_dispatch:

permissions: { contents: write, issues: write, pull-requests: write, actions: write, statuses: write, checks: read }

jobs:
  sweep:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - id: sweep
        uses: OWNER/harness/actions/sweep@v1
        with:
          workflow: harness.yml
        env:
          HARNESS_SECRETS: ${{ secrets.HARNESS_SECRETS }}
      - if: steps.sweep.outputs.lessons-due == 'true'
        uses: OWNER/harness/actions/learn@v1
        env:
          GLM_API_KEY: ${{ secrets.GLM_API_KEY }}
          DEEPSEEK_API_KEY: ${{ secrets.DEEPSEEK_API_KEY }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
          OPENROUTER_API_KEY: ${{ secrets.OPENROUTER_API_KEY }}
          HARNESS_SECRETS: ${{ secrets.HARNESS_SECRETS }}
