export type Params = Record<string, string>;

const segments = (path: string) => path.split("/").filter(Boolean);

export const takesRest = (pattern: string) => segments(pattern).at(-1)?.startsWith("*") ?? false;

export function match(pattern: string, path: string): Params | null {
  const wanted = segments(pattern);
  const given = segments(path);
  if (takesRest(pattern) && given.length > wanted.length) given.push(given.splice(wanted.length - 1).join("/"));
  if (wanted.length !== given.length) return null;
  const params: Params = {};
  for (const [index, part] of wanted.entries()) {
    const isRest = part.startsWith("*") && index === wanted.length - 1;
    if (isRest || part.startsWith(":")) params[part.slice(1)] = decodeURIComponent(given[index]);
    else if (part !== given[index]) return null;
  }
  return params;
}
