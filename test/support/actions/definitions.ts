import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { inject } from "vitest";
import { parse } from "yaml";
import { texts } from "./expressions.js";

const SOURCE = fileURLToPath(new URL("../../..", import.meta.url));

const read = (...path) => parse(readFileSync(join(SOURCE, ...path), "utf8"));

function withDefaults(declared, given, owner) {
  const unknown = Object.keys(given).find((name) => !declared?.[name]);
  if (unknown) throw new Error(`${owner} has no input "${unknown}".`);
  const defaults = Object.entries(declared ?? {}).map(([name, input]) => [name, input.default ?? ""]);
  return { ...Object.fromEntries(defaults), ...given };
}

/** The jobs that a caller leads to, and the inputs and secrets that they see. */
export function resolveWorkflow(caller, dispatchInputs, secrets) {
  if (caller.jobs) return { jobs: caller.jobs, inputs: dispatchInputs, secrets, outputs: {} };
  const { on, jobs, env, permissions } = read(caller.uses);
  const call = on.workflow_call ?? {};
  return {
    jobs,
    env,
    permissions,
    inputs: withDefaults(call.inputs, caller.with ?? {}, caller.uses),
    secrets: Object.fromEntries(Object.entries(secrets).filter(([name]) => name in (call.secrets ?? {}))),
    outputs: Object.fromEntries(Object.entries(call.outputs ?? {}).map(([name, { value }]) => [name, value])),
  };
}

/** The built entry of a step's action, and the variables that carry its inputs. */
export function resolveAction(step, contexts) {
  if (!step.uses?.startsWith("$/")) throw new Error(`Only \`uses: $/…\` steps are known: ${JSON.stringify(step)}`);
  const folder = step.uses.slice(2);
  const action = read(folder, "action.yml");
  const inputs = Object.entries(texts(withDefaults(action.inputs, step.with ?? {}, step.uses), contexts));
  return {
    main: join(inject("packageRoot"), folder, action.runs.main),
    variables: Object.fromEntries(inputs.map(([name, value]) => [`INPUT_${name.toUpperCase()}`, value])),
  };
}
