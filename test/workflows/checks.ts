/** Each check takes the definitions as `{ path: text }`, and returns what is wrong with them. */
import { build } from "esbuild";
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join, posix } from "node:path";
import { parse } from "yaml";
import { tempDir, writeFiles } from "../support/repository.js";
import { REF, REPOSITORY, ROOT, withFullNames } from "../support/shipped.js";

const ACCESS = ["none", "read", "write"];
const OWN = new RegExp(`^(?:\\$|${REPOSITORY})(?:/(.+?))?(?:@${REF})?$`);

const isAction = (path) => posix.basename(path) === "action.yml";
const actions = (files) => Object.entries(files).filter(([path]) => isAction(path));
const workflows = (files) => Object.entries(files).filter(([path]) => !isAction(path));

function jobsOf(files) {
  return workflows(files).flatMap(([path, text]) => {
    const { jobs, permissions } = parse(text);
    return Object.entries(jobs).map(([id, job]) => ({ where: `${path}: ${id}`, job: { permissions, ...job } }));
  });
}

/** The path in this repository that a `uses` names, or null when it names another's. */
function ownPath(uses = "") {
  const match = OWN.exec(uses);
  return match && (match[1] ?? ".");
}

/** The parser imports JSON in a way that Node refuses, so it is loaded as a bundle. */
async function loadParser() {
  const outfile = join(tempDir(), "parser.cjs");
  const contents = `export * from "@actions/workflow-parser";
    export { parseAction } from "@actions/workflow-parser/actions/index";`;
  await build({ stdin: { contents, resolveDir: ROOT }, bundle: true, platform: "node", outfile });
  return createRequire(outfile)(outfile);
}

/** GitHub's own parser, which also holds a caller's inputs and secrets against the workflow that it calls. */
export async function parserErrors(files) {
  const { parseAction, parseWorkflow, convertWorkflowTemplate, NoOperationTraceWriter } = await loadParser();
  const provider = { getFileContent: async ({ path }) => ({ name: path, content: files[path].toString() }) };
  const errors = [];
  for (const [name, content] of Object.entries(files)) {
    const read = isAction(name) ? parseAction : parseWorkflow;
    const { context, value } = read({ name, content }, new NoOperationTraceWriter());
    if (value && !isAction(name))
      await convertWorkflowTemplate(context, value, provider, { fetchReusableWorkflowDepth: 1 });
    errors.push(...context.errors.getErrors().map(({ message }) => message));
  }
  return errors;
}

export function actionlintErrors(files) {
  const dir = tempDir();
  const copies = Object.fromEntries(workflows(files).map(([path, text]) => [path, withFullNames(text)]));
  writeFiles(dir, copies);
  const args = ["-oneline", "-no-color", ...Object.keys(copies)];
  const { status, stdout, stderr } = spawnSync("actionlint", args, { cwd: dir, encoding: "utf8" });
  return status === 0 ? [] : `${stdout}${stderr}`.trim().split("\n");
}

export function missingBundles(files) {
  const mains = actions(files).map(([path, text]) => posix.join(posix.dirname(path), parse(text).runs.main));
  return mains.filter((main) => !existsSync(join(ROOT, main))).map((main) => `${main} does not exist`);
}

function undeclaredInStep(files, job, step) {
  const path = posix.join(ownPath(step.uses), "action.yml");
  if (!files[path]) return [`${path} does not exist`];
  const { inputs = {}, outputs = {} } = parse(files[path]);
  const references = JSON.stringify(job).matchAll(new RegExp(`steps\\.${step.id}\\.outputs\\.([\\w-]+)`, "g"));
  const unknownInputs = Object.keys(step.with ?? {}).filter((name) => !(name in inputs));
  const unknownOutputs = [...references].map(([, name]) => name).filter((name) => !(name in outputs));
  return [
    ...unknownInputs.map((name) => `${path} has no input ${name}`),
    ...unknownOutputs.map((name) => `${path} has no output ${name}`),
  ];
}

export function undeclaredNames(files) {
  return jobsOf(files).flatMap(({ job }) =>
    (job.steps ?? []).filter(({ uses }) => ownPath(uses)).flatMap((step) => undeclaredInStep(files, job, step)),
  );
}

/** The root action does the work of all the reusable workflow's jobs, and so needs what they need. */
function workflowBehind(job) {
  const usesRootAction = job.steps?.some(({ uses }) => ownPath(uses) === ".");
  return usesRootAction ? ".github/workflows/harness.yml" : ownPath(job.uses);
}

export function ungrantedPermissions(files) {
  const callers = jobsOf(files).filter(({ job }) => workflowBehind(job));
  return callers.flatMap(({ where, job: caller }) => {
    const path = workflowBehind(caller);
    const asked = jobsOf({ [path]: files[path] }).flatMap(({ job }) => Object.entries(job.permissions ?? {}));
    return asked
      .filter(([scope, access]) => ACCESS.indexOf(caller.permissions?.[scope] ?? "none") < ACCESS.indexOf(access))
      .map(([scope, access]) => `${where} lacks ${scope}: ${access}`);
  });
}
