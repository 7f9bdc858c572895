# The jobs share no disk, and pass each other almost nothing: each reads the run from the harness-state branch.
# The caller must grant contents, issues, pull-requests and actions: write, and may grant statuses: write and checks: read.
# A job that asks for more than its caller grants fails at the start. So the closing jobs, which use those two, have no
# `permissions` of their own, and inherit whatever the caller grants.
name: Harness

on:
  workflow_call:
    inputs:
      issue:
        description: The number of the issue, an item's URL, or "doctor" to check the set-up. By default, what the event or the dispatch names.
        type: string
        default: ""
      runs-on:
        description: The label of a Linux runner.
        type: string
        default: ubuntu-24.04
      timeout-minutes:
        description: The time limit of each job. A run that needs longer goes on in a new workflow run.
        type: number
        default: 360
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
        description: Lines of `NAME=value`, for the names in `setup.secrets`, `api_key_env` and `token_env`.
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
      HARNESS_SIGNING_KEY:
        description: An SSH private key with no passphrase, which signs the commits of the pull request.
        required: false
    outputs:
      status:
        description: The status of the run when the workflow ends; empty when the event started none.
        value: ${{ jobs.cancelled.outputs.status || jobs.reconcile.outputs.status || jobs.plan.outputs.status }}
      pr-url:
        description: The pull request, once there is one.
        value: ${{ jobs.reconcile.outputs.pr-url || jobs.plan.outputs.pr-url }}

jobs:
  doctor:
    if: (inputs.issue || github.event.inputs.issue) == 'doctor'
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: ${{ inputs.timeout-minutes }}
    permissions:
      contents: write
      issues: read
      actions: read
    steps:
      - uses: $/actions/doctor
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

  plan:
    if: >-
      (inputs.issue || github.event.inputs.issue) != 'doctor' &&
      (github.event_name != 'issue_comment' || startsWith(github.event.comment.body, '/harness')) &&
      (github.event_name != 'pull_request_review' || (github.event.review.state == 'changes_requested' &&
      github.event.pull_request.head.repo.full_name == github.repository &&
      startsWith(github.event.pull_request.head.ref, 'harness/')))
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: ${{ inputs.timeout-minutes }}
    permissions:
      contents: write
      issues: write
      pull-requests: write
      actions: write
    outputs:
      issue: ${{ steps.plan.outputs.issue }}
      active: ${{ steps.plan.outputs.active }}
      status: ${{ steps.plan.outputs.status }}
      pr-url: ${{ steps.plan.outputs.pr-url }}
      rounds: ${{ steps.plan.outputs.rounds }}
      extra-rounds: ${{ steps.plan.outputs.extra-rounds }}
      # The action sets extra-rounds only when it has claimed a run.
      claimed: ${{ steps.plan.outputs.extra-rounds != '' }}
    steps:
      - id: plan
        uses: $/actions/plan
        with:
          issue: ${{ inputs.issue }}
          timeout-minutes: ${{ inputs.timeout-minutes }}
        env:
          GLM_API_KEY: ${{ secrets.GLM_API_KEY }}
          DEEPSEEK_API_KEY: ${{ secrets.DEEPSEEK_API_KEY }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
          OPENROUTER_API_KEY: ${{ secrets.OPENROUTER_API_KEY }}
          HARNESS_SECRETS: ${{ secrets.HARNESS_SECRETS }}

  # An event on a pull request does not name the run's issue, so the later jobs take it from the plan job.
  execute:
    needs: plan
    if: needs.plan.outputs.active == 'true'
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: ${{ inputs.timeout-minutes }}
    permissions:
      contents: write
      issues: write
    outputs:
      settled: ${{ steps.execute.outputs.settled }}
    steps:
      - id: execute
        uses: $/actions/execute
        with:
          issue: ${{ needs.plan.outputs.issue || inputs.issue }}
          timeout-minutes: ${{ inputs.timeout-minutes }}
        env:
          GLM_API_KEY: ${{ secrets.GLM_API_KEY }}
          DEEPSEEK_API_KEY: ${{ secrets.DEEPSEEK_API_KEY }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
          OPENROUTER_API_KEY: ${{ secrets.OPENROUTER_API_KEY }}
          HARNESS_SECRETS: ${{ secrets.HARNESS_SECRETS }}

  # `settled` is true once no review or fix is left to do.
  # Legs start in no promised order, so each takes its round from state and not from the matrix.
  # act evaluates even a skipped job's matrix, and a skipped plan's outputs are no JSON there.
  review:
    needs: [plan, execute]
    if: needs.execute.outputs.settled != 'true'
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: ${{ inputs.timeout-minutes }}
    strategy:
      max-parallel: 1
      fail-fast: false
      matrix:
        round: ${{ fromJSON(needs.plan.result == 'success' && needs.plan.outputs.rounds || '[1]') }}
    permissions:
      contents: write
      issues: write
    outputs:
      settled: ${{ steps.review.outputs.settled || steps.fix.outputs.settled }}
    steps:
      - id: review
        uses: $/actions/review
        with:
          issue: ${{ needs.plan.outputs.issue || inputs.issue }}
          timeout-minutes: ${{ inputs.timeout-minutes }}
        env:
          GLM_API_KEY: ${{ secrets.GLM_API_KEY }}
          DEEPSEEK_API_KEY: ${{ secrets.DEEPSEEK_API_KEY }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
          OPENROUTER_API_KEY: ${{ secrets.OPENROUTER_API_KEY }}
          HARNESS_SECRETS: ${{ secrets.HARNESS_SECRETS }}
      - id: fix
        if: steps.review.outputs.active == 'true' && steps.review.outputs.phase == 'fixing'
        uses: $/actions/execute
        with:
          issue: ${{ needs.plan.outputs.issue || inputs.issue }}
          timeout-minutes: ${{ inputs.timeout-minutes }}
        env:
          GLM_API_KEY: ${{ secrets.GLM_API_KEY }}
          DEEPSEEK_API_KEY: ${{ secrets.DEEPSEEK_API_KEY }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
          OPENROUTER_API_KEY: ${{ secrets.OPENROUTER_API_KEY }}
          HARNESS_SECRETS: ${{ secrets.HARNESS_SECRETS }}

  # A leg bills even when it has nothing to do, so the rounds that only a late FAIL needs are a matrix of their own.
  extra-review:
    needs: [plan, review]
    if: needs.review.outputs.settled != 'true' && needs.plan.outputs.extra-rounds != '[]'
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: ${{ inputs.timeout-minutes }}
    strategy:
      max-parallel: 1
      fail-fast: false
      matrix:
        round: ${{ fromJSON(needs.plan.result == 'success' && needs.plan.outputs.extra-rounds || '[1]') }}
    permissions:
      contents: write
      issues: write
    steps:
      - id: review
        uses: $/actions/review
        with:
          issue: ${{ needs.plan.outputs.issue || inputs.issue }}
          timeout-minutes: ${{ inputs.timeout-minutes }}
        env:
          GLM_API_KEY: ${{ secrets.GLM_API_KEY }}
          DEEPSEEK_API_KEY: ${{ secrets.DEEPSEEK_API_KEY }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
          OPENROUTER_API_KEY: ${{ secrets.OPENROUTER_API_KEY }}
          HARNESS_SECRETS: ${{ secrets.HARNESS_SECRETS }}
      - id: fix
        if: steps.review.outputs.active == 'true' && steps.review.outputs.phase == 'fixing'
        uses: $/actions/execute
        with:
          issue: ${{ needs.plan.outputs.issue || inputs.issue }}
          timeout-minutes: ${{ inputs.timeout-minutes }}
        env:
          GLM_API_KEY: ${{ secrets.GLM_API_KEY }}
          DEEPSEEK_API_KEY: ${{ secrets.DEEPSEEK_API_KEY }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
          OPENROUTER_API_KEY: ${{ secrets.OPENROUTER_API_KEY }}
          HARNESS_SECRETS: ${{ secrets.HARNESS_SECRETS }}

  # This runs for every claimed run, even one that stopped while planning, because it also dispatches the run's retry.
  reconcile:
    needs: [plan, execute, review, extra-review]
    if: ${{ !cancelled() && (needs.plan.result == 'failure' || needs.plan.result == 'cancelled' || needs.plan.outputs.claimed == 'true') }}
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: ${{ inputs.timeout-minutes }}
    outputs:
      status: ${{ steps.reconcile.outputs.status }}
      pr-url: ${{ steps.reconcile.outputs.pr-url }}
    steps:
      - id: reconcile
        uses: $/actions/reconcile
        with:
          issue: ${{ needs.plan.outputs.issue || inputs.issue }}
          timeout-minutes: ${{ inputs.timeout-minutes }}
          # A job that timed out counts as cancelled although nobody cancelled the workflow run.
          outcome: ${{ (contains(needs.*.result, 'failure') || contains(needs.*.result, 'cancelled')) && 'failure' || 'success' }}
          signing-key: ${{ secrets.HARNESS_SIGNING_KEY }}
          publish-token: ${{ secrets.HARNESS_TOKEN }}
          app-id: ${{ secrets.HARNESS_APP_ID }}
          app-key: ${{ secrets.HARNESS_APP_KEY }}
        env:
          HARNESS_SECRETS: ${{ secrets.HARNESS_SECRETS }}

  cancelled:
    needs: [plan, execute, review, extra-review, reconcile]
    if: cancelled() && (inputs.issue || github.event.inputs.issue) != 'doctor'
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 10
    outputs:
      status: ${{ steps.close.outputs.status }}
    steps:
      - id: close
        uses: $/actions/reconcile
        with:
          issue: ${{ needs.plan.outputs.issue || inputs.issue }}
          outcome: cancelled
        env:
          HARNESS_SECRETS: ${{ secrets.HARNESS_SECRETS }}
