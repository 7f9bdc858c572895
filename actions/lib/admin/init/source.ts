import { Failure } from "../../base/failure.js";

/** The repository and ref from which a workflow uses Harness. */
export interface ActionSource {
  /** `owner/name` */
  repo: string;
  ref: string;
}

/** How the example workflows refer to Harness. */
export const PLACEHOLDER: ActionSource = { repo: "OWNER/harness", ref: "v1" };

const SOURCE = /^(?<owner>[a-z\d][\w-]*)(?:\/(?<name>\.?\w[\w.-]*?)(?:\.git)?)?\/?(?:@(?<ref>\w[\w./+-]*))?$/i;

export function parseSource(written: string): ActionSource {
  const {
    owner,
    name = "harness",
    ref = PLACEHOLDER.ref,
  } = SOURCE.exec(written.replace("https://github.com/", ""))?.groups ?? {};
  if (owner !== undefined) return { repo: `${owner}/${name}`, ref };
  throw new Failure("config", `--from is "${written}". Give where Harness lives, such as acme or acme/harness@v1.`);
}

/** Points an example workflow at the given copy of Harness. */
export function withSource(example: string, { repo, ref }: ActionSource): string {
  return example.replace(/(?<=uses: )OWNER\/harness(\S*)@v1$/gm, (_, path: string) => `${repo}${path}@${ref}`);
}
