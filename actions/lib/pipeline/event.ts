import { readFileSync } from "node:fs";
import { getInput } from "@actions/core";
import { z } from "zod";
import { Failure } from "../base/failure.js";
import { parseCommand, type Command } from "../features/commands/verbs.js";
import { externalOf, withoutRepository } from "../run/names.js";
import { itemAt, withoutClutter } from "../trackers/external/all.js";
import { issueFromPayload } from "../trackers/github/issues.js";
import type { PullReview } from "../trackers/github/pull-reviews.js";
import type { Issue } from "../trackers/tracker.js";

/** A number on GitHub, or an external item's address or run id. */
export type IssueTarget = number | string;

export type WorkflowEvent =
  /** `issue` is the event's own copy: the text as the sender saw it. */
  | { kind: "label"; label: string; sender: string; issue: Issue }
  | { kind: "dispatch"; target: IssueTarget; sender: string; byHarness: boolean }
  /** With `onPull`, the number is that of a pull request. */
  | { kind: "command"; issueNumber: number; onPull: boolean; command: Command }
  | { kind: "review"; pullNumber: number; review: PullReview }
  | { kind: "withdrawal"; issueNumber: number; removedLabel: string | null }
  | { kind: "warm" }
  | { kind: "other"; name: string };

/** The sender of a dispatch that a job's own token made. */
const JOB_USER = "github-actions[bot]";

const sideSchema = z.object({ repo: z.object({ full_name: z.string() }).nullish() });

const payloadSchema = z.object({
  action: z.string().nullish(),
  sender: z.object({ login: z.string() }).nullish(),
  label: z.object({ name: z.string() }).nullish(),
  issue: z.looseObject({ number: z.number().int() }).nullish(),
  pull_request: z.object({ number: z.number().int(), head: sideSchema, base: sideSchema }).nullish(),
  review: z
    .object({
      id: z.number(),
      state: z.string(),
      body: z.string().nullish(),
      user: z.object({ login: z.string() }).nullish(),
    })
    .nullish(),
  comment: z
    .object({
      id: z.number(),
      body: z.string().nullish(),
      user: z.object({ login: z.string() }).nullish(),
      created_at: z.coerce.date(),
    })
    .nullish(),
  inputs: z.object({ issue: z.union([z.string(), z.number()]).nullish() }).nullish(),
});

function readPayload(): z.infer<typeof payloadSchema> {
  const path = process.env.GITHUB_EVENT_PATH;
  return payloadSchema.parse(path ? JSON.parse(readFileSync(path, "utf8")) : {});
}

function issueInput(payload: z.infer<typeof payloadSchema>): string {
  return getInput("issue") || String(payload.inputs?.issue ?? "").trim();
}

export function asksForDoctor(): boolean {
  return issueInput(readPayload()).toLowerCase() === "doctor";
}

/** The `issue` input, else the dispatch's own, else the issue or pull request that the event is about. */
export function issueTarget(payload = readPayload()): IssueTarget | null {
  const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: repo } = process.env;
  const written = withoutRepository(withoutClutter(issueInput(payload)), `${server}/${repo}`);
  if (written === "") return (payload.issue ?? payload.pull_request)?.number ?? null;
  if (itemAt(written) || externalOf(written)) return written;
  const digits = /^(?:#|GH-)?([1-9]\d{0,9})$/i.exec(written)?.[1];
  if (digits !== undefined) return Number(digits);
  const advice = "Give an issue's number, such as 42, or the URL of an item in TAPD, Jira or Linear.";
  throw new Failure("config", `The input "issue" is "${written}". ${advice}`);
}

export function readEvent(): WorkflowEvent {
  const name = process.env.GITHUB_EVENT_NAME ?? "";
  const payload = readPayload();
  const { action, issue, label, comment, review, pull_request: pull } = payload;
  const sender = payload.sender?.login ?? process.env.GITHUB_ACTOR ?? "";
  if (name === "workflow_dispatch") {
    const target = issueTarget(payload);
    return target === null ? { kind: "warm" } : { kind: "dispatch", target, sender, byHarness: sender === JOB_USER };
  }
  if (name === "issues" && issue) {
    if (action === "labeled" && label)
      return { kind: "label", label: label.name, sender, issue: issueFromPayload(issue) };
    if (action === "unlabeled" || action === "closed") {
      return { kind: "withdrawal", issueNumber: issue.number, removedLabel: label?.name ?? null };
    }
  }
  // Only a new comment counts as a command, because anyone with write access can edit another person's comment.
  if (name === "issue_comment" && action === "created" && issue && comment) {
    const words = parseCommand(comment.body ?? "");
    const written = { by: comment.user?.login ?? sender, at: comment.created_at, commentId: comment.id };
    const place = { issueNumber: issue.number, onPull: Boolean(issue.pull_request) };
    if (words) return { kind: "command", ...place, command: { ...words, ...written } };
  }
  if (name === "pull_request_review" && action === "submitted" && pull && review) {
    const isOwn = pull.head.repo?.full_name === pull.base.repo?.full_name;
    const { id, state, user, body } = review;
    const written = { id, by: user?.login ?? sender, body: body ?? "" };
    if (isOwn && state.toLowerCase() === "changes_requested")
      return { kind: "review", pullNumber: pull.number, review: { ...written, state: "changes_requested" } };
  }
  return { kind: "other", name: [name, action].filter(Boolean).join(" ") };
}
