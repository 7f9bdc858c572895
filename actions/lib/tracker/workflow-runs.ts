import type { Api } from "./github-api.js";
import { statusOf, unlessGone } from "./github-failure.js";

export interface WorkflowRun {
  status: "queued" | "in_progress" | "completed";
  conclusion: string | null;
  attempt: number;
}

export async function dispatch(api: Api, file: string, ref: string, inputs: Record<string, string>): Promise<void> {
  await api.octokit.rest.actions.createWorkflowDispatch({ ...api.repository, workflow_id: file, ref, inputs });
}

export async function readWorkflowRun({ octokit, repository }: Api, runId: number): Promise<WorkflowRun | null> {
  const reply = await unlessGone(octokit.rest.actions.getWorkflowRun({ ...repository, run_id: runId }));
  if (reply === null) return null;
  const { status, conclusion, run_attempt: attempt = 1 } = reply.data;
  return { status: status === "completed" || status === "in_progress" ? status : "queued", conclusion, attempt };
}

export async function cancelWorkflowRun({ octokit, repository }: Api, runId: number, force: boolean): Promise<void> {
  const cancel = force ? octokit.rest.actions.forceCancelWorkflowRun : octokit.rest.actions.cancelWorkflowRun;
  try {
    await unlessGone(cancel({ ...repository, run_id: runId }));
  } catch (error) {
    const alreadyEnded = statusOf(error) === 409;
    if (!alreadyEnded) throw error;
  }
}
