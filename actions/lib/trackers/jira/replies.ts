// Jira leaves out a field that a project hides or the token may not see, so little is required.
import { z } from "zod";

const text = z.string().nullish();
export const id = z
  .union([z.string(), z.number()])
  .transform(String)
  .pipe(z.string().regex(/^[\w-]+$/));
const key = z.string().regex(/^[A-Za-z]\w*-\d+$/);
const time = z.coerce.date().catch(new Date(0));
const listOf = <T>(item: z.ZodType<T>) =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);

/** `from-adf.ts` reads the nodes one by one, since a schema that called itself would overflow on deep nesting. */
const richText = z.union([z.string(), z.looseObject({ type: z.string() })]).nullish();

export const user = z.object({ accountId: text, accountType: text, displayName: text, active: z.boolean().nullish() });
export type User = z.infer<typeof user>;

const status = z.object({ name: text, statusCategory: z.object({ key: text }).nullish() }).nullish();
export type Status = z.infer<typeof status>;

const attachment = z.object({ id, filename: text, mimeType: text, author: user.nullish() });
export type Attachment = z.infer<typeof attachment>;

const issueLink = z.object({
  type: z.object({ name: text, inward: text, outward: text }).nullish(),
  inwardIssue: z.object({ key, fields: z.object({ status }).nullish() }).nullish(),
  outwardIssue: z.object({ key, fields: z.object({ status }).nullish() }).nullish(),
});

/** Without the `catch`, a missing `toString` would be read as the method that every object has. */
const words = z.string().catch("");
const change = z.object({
  id,
  author: user.nullish(),
  created: time,
  items: z.array(z.object({ field: z.string(), fieldId: text, fromString: words, toString: words })),
});
export type Change = z.infer<typeof change>;

export const issue = z.object({
  key,
  self: text,
  /** Its latest changes. */
  changelog: z
    .object({ histories: z.array(change), total: z.number().default(0) })
    .optional()
    .catch(undefined),
  fields: z.object({
    summary: text,
    description: richText,
    status,
    labels: listOf(z.string()),
    priority: z.object({ name: text }).nullish().catch(null),
    creator: user.nullish(),
    reporter: user.nullish(),
    created: time,
    updated: time,
    attachment: listOf(attachment),
    issuelinks: listOf(issueLink),
  }),
});
export type Issue = z.infer<typeof issue>;
export const ISSUE_FIELDS = Object.keys(issue.shape.fields.shape).join(",");

export const searchPage = z.object({
  issues: z.array(z.object({ key })),
  isLast: z.boolean().nullish(),
  nextPageToken: text,
});

export const comment = z.object({
  id,
  body: richText,
  author: user.nullish(),
  updateAuthor: user.nullish(),
  created: time,
  updated: time,
  visibility: z.object({}).nullish(),
  jsdPublic: z.boolean().nullish(),
});
export type Comment = z.infer<typeof comment>;

export interface Page<T> {
  items: T[];
  total: number;
}

export const commentPage = z
  .object({ comments: z.array(comment), total: z.number() })
  .transform(({ comments, total }) => ({ items: comments, total }));

export const changePage = z
  .object({ values: z.array(change), total: z.number() })
  .transform(({ values, total }) => ({ items: values, total }));

export const transitions = z.object({ transitions: z.array(z.object({ id, name: text, to: status })) });

/** One entry for each type of issue. */
export const projectStatuses = z.array(z.object({ statuses: z.array(z.object({ name: z.string() })) }));

export const serverInfo = z.object({ baseUrl: text });

export const errors = z.object({
  errorMessages: z.array(z.string()),
  errors: z.record(z.string(), z.string()).catch({}),
});
