// Rewrites the reference tables in docs/ from the config's schema and the action and workflow files.
// Also writes schemas/ from the config's schema and the inner harness's messages.
// With --check it changes nothing, and fails if a file is out of date.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual, parseArgs } from "node:util";
import { build } from "esbuild";
import { parse } from "yaml";
import { z } from "zod";

const ROOT = join(import.meta.dirname, "..");

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const code = (text) => `\`${text}\``;

function table(head, rows) {
  const line = (cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [line(head), `|${"---|".repeat(head.length)}`, ...rows.map(line)].join("\n");
}

function defaultOf({ default: value }) {
  if (value === undefined || value === "") return "";
  if (typeof value !== "object") return code(value);
  return Object.keys(value).length === 0 ? "" : code(JSON.stringify(value).replaceAll('","', '", "'));
}

async function importSource(path) {
  const { outputFiles } = await build({
    entryPoints: [join(ROOT, path)],
    bundle: true,
    platform: "node",
    format: "esm",
    write: false,
  });
  return import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
}

/** Fields may be added within a version, so no object is closed. */
function leaveOpen({ jsonSchema }) {
  if (jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
}

/** What the loader takes and zod does not say: a heading with nothing under it, and a number where text is meant. */
function asPeopleWrite({ zodSchema, jsonSchema, path }) {
  if (jsonSchema.properties) jsonSchema.type = ["object", "null"];
  const isFreeText = jsonSchema.type === "string" && !jsonSchema.enum && !jsonSchema.pattern && !jsonSchema.format;
  if (isFreeText && path.at(-1) !== "propertyNames")
    jsonSchema.type = ["string", "number", ...(path.includes("additionalProperties") ? ["boolean"] : [])];
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
  // A JSON Schema pattern cannot ignore case.
  if (zodSchema.def?.checks?.some((check) => check._zod.def.pattern?.ignoreCase)) delete jsonSchema.pattern;
}

async function schemaFiles() {
  const file = (name, jsonSchema) => [
    `schemas/${name}.json`,
    `${JSON.stringify({ title: `Harness ${name}`, ...jsonSchema }, null, 2)}\n`,
  ];
  const { PUBLISHED } = await importSource("actions/lib/agent/outside/executor.ts");
  const { configSchema } = await importSource("actions/lib/config/schema.ts");
  const config = z.toJSONSchema(configSchema, { io: "input", target: "draft-7", override: asPeopleWrite });
  return [
    // An `x-` key holds anchors.
    file("config", { ...config, patternProperties: { "^x-": {} } }),
    ...Object.entries(PUBLISHED).map(([name, { schema, io }]) =>
      file(name, z.toJSONSchema(schema, { io, target: "draft-7", override: leaveOpen })),
    ),
  ];
}

async function configJsonSchema() {
  const { configSchema } = await importSource("actions/lib/config/schema.ts");
  return z.toJSONSchema(configSchema, { unrepresentable: "any" });
}

/** The shape of a list's items or a map's values, when they have keys of their own. */
function entryOf(key) {
  return [key.items, key.additionalProperties].find((entry) => entry?.properties);
}

function typeOf(key) {
  if (key.enum) return key.enum.map(code).join(", ");
  if (entryOf(key)) return key.type === "array" ? "list of entries" : "map of entries";
  if (key.type === "array") return `list of ${typeOf(key.items)}`;
  return { object: "map", string: "text" }[key.type] ?? key.type ?? "any";
}

/** Only keys have descriptions, so what has none is a section. */
function keyRows(properties, prefix = "") {
  return Object.entries(properties).flatMap(([name, key]) => {
    if (key.properties && !key.description) return keyRows(key.properties, `${prefix}${name}.`);
    const inside = `${prefix}${name}${key.type === "array" ? "[]" : ".<name>"}.`;
    const own = [code(prefix + name), typeOf(key), defaultOf(key), key.description ?? ""];
    return [own, ...keyRows(entryOf(key)?.properties ?? {}, inside)];
  });
}

/** The keys that all roles have alike are listed once. */
function agentRows(roles) {
  const shapes = Object.values(roles).map(({ properties }) => properties);
  const isShared = ([name, key]) => shapes.every((shape) => isDeepStrictEqual(shape[name], key));
  const only = (shape, test) => Object.fromEntries(Object.entries(shape).filter(test));
  const own = Object.entries(roles).flatMap(([role, { properties }]) => {
    const keys = only(properties, (entry) => !isShared(entry));
    return keyRows(keys, `${role}.`);
  });
  return [...keyRows(only(shapes[0], isShared), "<role>."), ...own];
}

async function configTables() {
  const sections = Object.entries((await configJsonSchema()).properties).map(([name, key]) => {
    const rows = name === "agents" ? agentRows(key.properties) : keyRows(key.properties ?? { [name]: key });
    return `### ${code(name)}\n\n${table(["Key", "Type", "Default", "Meaning"], rows)}`;
  });
  return sections.join("\n\n");
}

function workflowTables() {
  const sections = readdirSync(join(ROOT, ".github/workflows")).flatMap((file) => {
    const call = parse(read(`.github/workflows/${file}`)).on.workflow_call;
    if (!call) return [];
    const rows = ["input", "secret", "output"].flatMap((kind) =>
      Object.entries(call[`${kind}s`] ?? {}).map(([name, field]) => [
        code(name),
        kind,
        defaultOf(field),
        field.description ?? "",
      ]),
    );
    return `### ${code(file)}\n\n${table(["Name", "Kind", "Default", "Meaning"], rows)}`;
  });
  return sections.join("\n\n");
}

function readActions() {
  const folders = readdirSync(join(ROOT, "actions")).filter((name) =>
    existsSync(join(ROOT, "actions", name, "action.yml")),
  );
  return [
    { ...parse(read("action.yml")), id: "one-job", uses: "OWNER/harness" },
    ...folders.map((id) => ({ ...parse(read(`actions/${id}/action.yml`)), id, uses: `OWNER/harness/actions/${id}` })),
  ];
}

/** One row for a field, however many actions have it. */
function sharedFields(actions, kind) {
  const rows = new Map();
  for (const action of actions) {
    for (const [name, field] of Object.entries(action[kind] ?? {})) {
      const key = JSON.stringify([name, field]);
      rows.set(key, { name, field, owners: [...(rows.get(key)?.owners ?? []), action.id] });
    }
  }
  return [...rows.values()].map(({ name, field, owners }) => ({
    name: code(name),
    field,
    owners: owners.length === actions.length ? "all" : owners.join(", "),
  }));
}

function actionTables() {
  const actions = readActions();
  const list = actions.map(({ id, uses, description }) => [id, code(uses), description]);
  const inputs = sharedFields(actions, "inputs").map(({ name, owners, field }) => [
    name,
    owners,
    defaultOf(field),
    field.description,
  ]);
  const outputs = sharedFields(actions, "outputs").map(({ name, owners, field }) => [name, owners, field.description]);
  return [
    table(["Action", "`uses`", "What it does"], list),
    `### Inputs\n\n${table(["Input", "Actions", "Default", "Meaning"], inputs)}`,
    `### Outputs\n\n${table(["Output", "Actions", "Meaning"], outputs)}`,
  ].join("\n\n");
}

function fill(page, name, content) {
  const block = new RegExp(`(<!-- generated: ${name} -->)[^]*?(<!-- end: ${name} -->)`);
  if (!block.test(page)) throw new Error(`The markers of the generated block "${name}" are missing. Put them back.`);
  return page.replace(block, (_, start, end) => `${start}\n\n${content}\n\n${end}`);
}

const { check } = parseArgs({ options: { check: { type: "boolean" } } }).values;
const pages = {
  "docs/config.md": { keys: await configTables() },
  "docs/actions.md": { workflows: workflowTables(), actions: actionTables() },
};

const filledPages = Object.entries(pages).map(([path, blocks]) => [
  path,
  Object.entries(blocks).reduce((page, [name, content]) => fill(page, name, content), read(path)),
]);

for (const [path, wanted] of [...filledPages, ...(await schemaFiles())]) {
  if (existsSync(join(ROOT, path)) && wanted === read(path)) continue;
  if (check) {
    console.error(`${path} is out of date. Run \`npm run docs\`.`);
    process.exitCode = 1;
  } else {
    writeFileSync(join(ROOT, path), wanted);
  }
}
