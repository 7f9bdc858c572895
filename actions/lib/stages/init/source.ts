import { Failure } from "../../base/failure.js";

/** The copy of Harness that a caller names. */
export interface Source {
  /** `owner/name` */
  repo: string;
  ref: string;
}

/** How the examples name it. */
export const PLACEHOLDER: Source = { repo: "OWNER/harness", ref: "v1" };

const SOURCE = /^(?<owner>[a-z\d][\w-]*)(?:\/(?<name>\.?\w[\w.-]*?)(?:\.git)?)?\/?(?:@(?<ref>\w[\w./+-]*))?$/i;

export function parseSource(written: string): Source {
  const {
    owner,
    name = "harness",
    ref = PLACEHOLDER.ref,
  } = SOURCE.exec(written.replace("https://github.com/", ""))?.groups ?? {};
  if (owner !== undefined) return { repo: `${owner}/${name}`, ref };
  throw new Failure("config", `--from is "${written}". Give where Harness lives, such as acme or acme/harness@v1.`);
}

/** An example workflow, calling this copy. */
export function calling(example: string, { repo, ref }: Source): string {
  return example.replace(/(?<=uses: )OWNER\/harness(\S*)@v1$/gm, (_, path: string) => `${repo}${path}@${ref}`);
}
