# Proposes lessons from finished runs, as one pull request. Call it weekly, or when the sweep says that lessons are due.
# The caller grants contents and pull-requests: write.
name: Harness learn

on:
  workflow_call:
    inputs:
      runs-on:
        description: The label of a Linux runner.
        type: string
        default: ubuntu-24.04
    secrets:
      GLM_API_KEY:
        description: The key for GLM. Any one model key is enough.
        required: false
      DEEPSEEK_API_KEY:
        description: The key for DeepSeek.
        required: false
      ANTHROPIC_API_KEY:
        description: The key for Claude.
        required: false
      OPENAI_API_KEY:
        description: The key for OpenAI, or for a compatible server.
        required: false
      GEMINI_API_KEY:
        description: The key for Gemini.
        required: false
      OPENROUTER_API_KEY:
        description: The key for OpenRouter.
        required: false
      HARNESS_SECRETS:
        description: Lines of `NAME=value`, for the names in `setup.secrets` and `api_key_env`.
        required: false
      HARNESS_TOKEN:
        description: Only publishes the pull request, so that its CI starts without approval.
        required: false
      HARNESS_APP_ID:
        description: With HARNESS_APP_KEY, a GitHub App to publish as, in place of HARNESS_TOKEN.
        required: false
      HARNESS_APP_KEY:
        description: The private key of that app.
        required: false
    outputs:
      pr-url:
        description: The pull request, while one is open.
        value: ${{ jobs.learn.outputs.pr-url }}

jobs:
  learn:
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 60
    # Two at once would write nothing twice, but both would pay the model.
    concurrency: harness-learner
    permissions:
      contents: write
      pull-requests: write
    outputs:
      pr-url: ${{ steps.learn.outputs.pr-url }}
    steps:
      - id: learn
        uses: $/actions/learn
        with:
          publish-token: ${{ secrets.HARNESS_TOKEN }}
          app-id: ${{ secrets.HARNESS_APP_ID }}
          app-key: ${{ secrets.HARNESS_APP_KEY }}
        env:
          GLM_API_KEY: ${{ secrets.GLM_API_KEY }}
          DEEPSEEK_API_KEY: ${{ secrets.DEEPSEEK_API_KEY }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
          OPENROUTER_API_KEY: ${{ secrets.OPENROUTER_API_KEY }}
          HARNESS_SECRETS: ${{ secrets.HARNESS_SECRETS }}
