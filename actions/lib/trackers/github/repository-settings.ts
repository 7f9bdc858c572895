import { messageOf } from "../../base/failure.js";
import { explained, PAGE_SIZE, statusOf, unlessGone, type Api } from "./api.js";

interface BranchRule {
  type: string;
  rulesetId: number | null;
}

/** A null result means that the token may not read the setting, or that the server does not have it. */
export interface RepositorySettings {
  repository(): Promise<{ name: string; archived: boolean; hasIssues: boolean }>;
  labelNames(): Promise<string[]>;
  /** What active rulesets demand of a branch, which need not exist. */
  branchRules(branch: string): Promise<BranchRule[] | null>;
  actionsMayOpenPulls(): Promise<boolean | null>;
  /** Such as `active`, `disabled_manually` or `disabled_inactivity`. */
  workflowState(file: string): Promise<string | null>;
  /** Does nothing if there is no such workflow. */
  switchWorkflow(file: string, to: "on" | "off"): Promise<void>;
}

function unlessHidden(error: unknown): null {
  if ([403, 404].includes(statusOf(error) ?? 0) && !/rate limit/i.test(messageOf(error))) return null;
  throw error;
}

export function repositorySettings({ octokit, repository }: Api): RepositorySettings {
  const { repos, issues, actions } = octokit.rest;
  const name = `${repository.owner}/${repository.repo}`;
  const read = <T>(what: string, permission: string, request: Promise<T>) =>
    explained({ to: `read the ${what} of ${name}`, permission }, request);
  const paged = { ...repository, per_page: PAGE_SIZE };

  return {
    async repository() {
      const { data } = await read("settings", "contents: read", repos.get(repository));
      return { name, archived: data.archived, hasIssues: data.has_issues };
    },

    async labelNames() {
      const labels = await read("labels", "issues: read", octokit.paginate(issues.listLabelsForRepo, paged));
      return labels.map((label) => label.name);
    },

    async branchRules(branch) {
      const request = octokit.paginate(repos.getBranchRules, { ...paged, branch });
      // A private repository whose plan has no rulesets answers with this error.
      const none = (error: unknown) => (/Upgrade to GitHub/.test(messageOf(error)) ? [] : unlessHidden(error));
      const rules = await read("rulesets", "contents: read", request.catch(none));
      return rules?.map(({ type, ruleset_id }) => ({ type, rulesetId: ruleset_id ?? null })) ?? null;
    },

    async actionsMayOpenPulls() {
      const request = actions.getGithubActionsDefaultWorkflowPermissionsRepository(repository).catch(unlessHidden);
      const reply = await read("Actions settings", "administration: read", request);
      return reply?.data.can_approve_pull_request_reviews ?? null;
    },

    async workflowState(file) {
      const request = actions.getWorkflow({ ...repository, workflow_id: file }).catch(unlessHidden);
      return (await read(`workflow ${file}`, "actions: read", request))?.data.state ?? null;
    },

    async switchWorkflow(file, to) {
      const send = to === "on" ? actions.enableWorkflow : actions.disableWorkflow;
      const purpose = { to: `switch ${to} the workflow ${file} in ${name}`, permission: "actions: write" };
      await explained(purpose, unlessGone(send({ ...repository, workflow_id: file })));
    },
  };
}
