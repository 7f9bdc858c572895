import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const PACKAGE = dirname(createRequire(import.meta.url).resolve("@octokit/openapi"));
const PROSE = ["description", "title", "example", "examples", "discriminator"];

function mapValues(object, change) {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));
}

function extract(operationIds) {
  const api = JSON.parse(readFileSync(join(PACKAGE, "generated/api.github.com.json"), "utf8"));
  const resolve = (node) => {
    const [, , kind, name] = node.$ref?.split("/") ?? [];
    return name ? api.components[kind][name] : node;
  };
  const schemas = {};

  /** From OpenAPI 3.0's dialect to JSON Schema, gathering the named schemas on the way. */
  function convert(node) {
    if (node.$ref) {
      const name = node.$ref.split("/").at(-1);
      if (!(name in schemas)) {
        schemas[name] = true;
        schemas[name] = convert(resolve(node));
      }
      return { $ref: name };
    }
    const { nullable, ...schema } = node;
    for (const key of PROSE) delete schema[key];
    for (const key of ["items", "additionalProperties"]) if (schema[key]) schema[key] = convert(schema[key]);
    for (const key of ["allOf", "anyOf", "oneOf"]) if (schema[key]) schema[key] = schema[key].map(convert);
    if (schema.properties) schema.properties = mapValues(schema.properties, convert);
    return nullable ? { anyOf: [{ type: "null" }, schema] } : schema;
  }

  function contentOf(node) {
    const schema = node && resolve(node).content?.["application/json"]?.schema;
    return schema ? convert(schema) : null;
  }

  function parametersOf(operation) {
    const parameters = operation.parameters.map(resolve);
    const properties = Object.fromEntries(parameters.map(({ name, schema }) => [name, convert(schema)]));
    const required = parameters.filter((parameter) => parameter.required).map(({ name }) => name);
    return { type: "object", properties, required, additionalProperties: false };
  }

  const operations = [];
  for (const [path, methods] of Object.entries(api.paths)) {
    for (const [method, operation] of Object.entries(methods)) {
      if (!operationIds.includes(operation.operationId)) continue;
      const body = contentOf(operation.requestBody);
      operations.push({
        id: operation.operationId,
        method: method.toUpperCase(),
        path,
        parameters: parametersOf(operation),
        body: body?.properties ? { additionalProperties: false, ...body } : body,
        replies: mapValues(operation.responses, contentOf),
      });
    }
  }
  return { operations, schemas };
}

/** The named operations of GitHub's OpenAPI description. The whole is 13 MB, so the extract is cached. */
export function loadDescription(operationIds) {
  const { version } = JSON.parse(readFileSync(join(PACKAGE, "package.json"), "utf8"));
  const inputs = [version, operationIds, readFileSync(new URL(import.meta.url), "utf8")];
  const key = createHash("sha256").update(JSON.stringify(inputs)).digest("hex").slice(0, 16);
  const file = join(PACKAGE, "../../.cache/harness", `github-openapi-${key}.json`);
  if (!existsSync(file)) {
    mkdirSync(dirname(file), { recursive: true });
    // Test files run in parallel, and none may read half of it.
    writeFileSync(`${file}.${process.pid}`, JSON.stringify(extract(operationIds)));
    renameSync(`${file}.${process.pid}`, file);
  }
  return JSON.parse(readFileSync(file, "utf8"));
}
