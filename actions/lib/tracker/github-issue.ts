import { z } from "zod";
import { Failure } from "../base/failure.js";
import { githubRunId } from "../run/names.js";
import type { Issue } from "./tracker.js";

const payloadSchema = z.object({
  number: z.number().int().positive(),
  html_url: z.string().nullish(),
  title: z.string(),
  body: z.string().nullish(),
  state: z.enum(["open", "closed"]).default("open"),
  labels: z.array(z.union([z.string(), z.object({ name: z.string() })])).nullish(),
  user: z.object({ login: z.string() }).nullish(),
});

/** Reads an issue as the REST API and webhooks send it. */
export function issueFromPayload(payload: unknown): Issue {
  const parsed = payloadSchema.safeParse(payload);
  if (!parsed.success) {
    const problems = z.prettifyError(parsed.error);
    throw new Failure("protocol", `GitHub's event or reply holds no issue that Harness can read:\n${problems}`);
  }
  const { number, html_url, title, body, state, labels, user } = parsed.data;
  return {
    id: githubRunId(number),
    number,
    url: html_url ?? null,
    title,
    body: body ?? "",
    state,
    labels: (labels ?? []).map((label) => (typeof label === "string" ? label : label.name)),
    author: user?.login ?? null,
  };
}
