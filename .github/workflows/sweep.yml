# The backstop for whatever a run's own closing job could not do. Call it on a schedule.
# The caller must grant contents, issues and actions: write. To have open pull requests followed it also grants
# pull-requests: write, and may grant checks and statuses: read. The job asks for nothing, and so inherits what there is.
name: Harness sweep

on:
  workflow_call:
    inputs:
      workflow:
        description: The file name of the workflow that runs issues, when that is not the caller itself.
        type: string
        default: ""
      runs-on:
        description: The label of a Linux runner.
        type: string
        default: ubuntu-24.04
    secrets:
      HARNESS_SECRETS:
        description: Lines of `NAME=value`, for the names in `setup.secrets`, to warm the dependency cache.
        required: false
    outputs:
      lessons-due:
        description: When harness-daily.yml is the caller, true if the learn workflow should run next.
        value: ${{ jobs.sweep.outputs.lessons-due }}

jobs:
  sweep:
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 30
    outputs:
      lessons-due: ${{ steps.retries.outputs.lessons-due }}
    steps:
      - name: Stall detector
        uses: $/actions/sweep
        with:
          step: stalls
      - name: Retry sweeper
        id: retries
        if: ${{ !cancelled() }}
        uses: $/actions/sweep
        with:
          step: retries
          workflow: ${{ inputs.workflow }}
        env:
          HARNESS_SECRETS: ${{ secrets.HARNESS_SECRETS }}
