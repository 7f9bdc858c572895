import { getInput } from "@actions/core";
import { Failure } from "../lib/base/failure.js";
import type { Owner } from "../lib/run/schema.js";

const HOSTED_LIMIT_MINUTES = 360;

export function variable(name: string): string {
  const value = process.env[name];
  if (value) return value;
  throw new Failure("config", `${name} is not set. This is a GitHub Action; in a terminal, use \`harness run\`.`);
}

export const jobToken = () => getInput("github-token") || variable("GITHUB_TOKEN");

export function workflowOwner(): Extract<Owner, { kind: "workflow" }> {
  const attempt = Number(process.env.GITHUB_RUN_ATTEMPT ?? 1);
  return { kind: "workflow", run_id: Number(variable("GITHUB_RUN_ID")), attempt };
}

export function timeoutMinutes(): number {
  const written = getInput("timeout-minutes") || String(HOSTED_LIMIT_MINUTES);
  if (Number(written) > 0) return Number(written);
  throw new Failure("config", `The input "timeout-minutes" is "${written}". Give a number above 0.`);
}
