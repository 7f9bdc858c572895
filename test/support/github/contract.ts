import Ajv from "ajv";
import addFormats from "ajv-formats";
import { loadDescription } from "./description.js";
import { OPERATIONS } from "./operations.js";

/** GitHub answers these to any call, whether or not the description lists them. */
const UNIVERSAL_STATUSES = [401, 403, 404];
/** GitHub sends these, although the description leaves them out. */
const UNLISTED_STATUSES = { "actions/create-workflow-dispatch": [422] };
const SAMPLES = { uri: "https://example.com/", "date-time": "2020-01-01T00:00:00Z", email: "someone@example.com" };

const { operations, schemas } = loadDescription(Object.keys(OPERATIONS));
const options = { strict: false, logger: false, inlineRefs: false, validateSchema: false, code: { optimize: false } };
const exact = addFormats(new Ajv({ ...options, schemas }));
const coercing = addFormats(new Ajv({ ...options, schemas, coerceTypes: true }));

function problemsOf(ajv, schema, value, dataVar) {
  const validate = ajv.compile(schema);
  return validate(value)
    ? []
    : [ajv.errorsText(validate.errors, { dataVar }) + JSON.stringify(validate.errors[0].params)];
}

/** The operation that a request calls, with its path and query parameters. */
export function route(method, url) {
  for (const operation of operations.filter((candidate) => candidate.method === method)) {
    const pattern = operation.path.replaceAll(".", "\\.").replace(/\{(\w+)\}/g, "(?<$1>[^/]+)");
    const match = new RegExp(`^${pattern}$`).exec(url.pathname);
    if (!match) continue;
    const fromPath = Object.entries(match.groups).map(([name, value]) => [name, decodeURIComponent(value)]);
    return { operation, params: Object.fromEntries([...url.searchParams, ...fromPath]) };
  }
  return null;
}

/** Also gives `params` the types that the description states. */
export function checkRequest(operation, params, body) {
  return [
    ...problemsOf(coercing, operation.parameters, params, "parameters"),
    ...(operation.body ? problemsOf(exact, operation.body, body, "body") : []),
  ];
}

export function checkReply(operation, { status, body }) {
  const schema = operation.replies[status];
  if (schema) return problemsOf(exact, schema, body, "reply");
  const known = [...UNIVERSAL_STATUSES, ...(UNLISTED_STATUSES[operation.id] ?? [])];
  return schema === null || known.includes(status) ? [] : [`the status ${status} is not described`];
}

/** Adds to `value` the least that its schema requires. */
export function complete(schema, value) {
  if (!schema || value === null) return value;
  if (schema.$ref) return complete(schemas[schema.$ref], value);
  if (schema.allOf) return schema.allOf.reduce((partial, part) => complete(part, partial), value);
  const choices = schema.anyOf ?? schema.oneOf;
  if (choices) {
    if (value === undefined) return complete(choices[0], value);
    const fitting = choices.find((choice) => exact.validate(choice, complete(choice, value)));
    return complete(fitting ?? choices.at(-1), value);
  }
  if (schema.type === "array") return (value ?? []).map((item) => complete(schema.items, item));
  if (schema.type === "object" && typeof (value ?? {}) === "object") {
    const keys = new Set([...(schema.required ?? []), ...Object.keys(value ?? {})]);
    return Object.fromEntries([...keys].map((key) => [key, complete(schema.properties?.[key], value?.[key])]));
  }
  if (value !== undefined) return value;
  const plainest = { null: null, boolean: false, integer: 0, number: 0, string: SAMPLES[schema.format] ?? "" };
  return schema.enum?.[0] ?? plainest[schema.type];
}
