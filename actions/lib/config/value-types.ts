// The kinds of value that config keys hold.
import { z } from "zod";

export const count = z.number().int().min(0);
export const positive = z.number().int().positive();
// A longer timer overflows in Node and fires at once.
export const milliseconds = positive.max(2 ** 31 - 1);
export const command = z.string().trim();
export const strings = z.array(z.string().min(1));

/** A section may be left out or left empty. A heading with nothing under it is null in YAML. */
export const section = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.preprocess((value) => value ?? {}, z.strictObject(shape)).prefault({});

// An API key pasted here by mistake can look like a variable name, but no real name has 20 letters and digits in a row.
export const variableName = z
  .string()
  .regex(
    /^(?!.*[a-z\d]{20})[a-z_]\w*$/i,
    "must be the name of an environment variable, such as GLM_API_KEY. If this is the key itself, revoke it and keep the new one in a secret",
  );
export const baseUrl = z
  .url({ protocol: /^https?$/, error: "must be a URL that starts with https:// or http://", abort: true })
  .regex(
    /^[^/]*\/\/[^/@?#]+(\/[^?#]*)?(\?api-version=[\w.-]+)?$/,
    "must hold no password, fragment or query other than api-version. Use api_key_env or extra_headers",
  );
export const headers = z.record(
  z.string().regex(/^[\w-]+$/, "is not a header name. Use letters, digits and hyphens"),
  z.string().regex(/^[\x20-\x7e]*$/, "must be one line of ASCII text"),
);

export const STYLES = ["plain", "conventional", "gitmoji", "area", "bracket"] as const;
export const AUTHOR_FORM = /^(?<name>[^<>\p{Cc}]*[\p{L}\p{N}][^<>\p{Cc}]*?) *<(?<email>[^<>\s@]+@[^<>\s@]+)>$/u;
export const PROFILE_NAME = /^[\p{L}\p{N}][\p{L}\p{N}_.-]{0,63}$/u;
