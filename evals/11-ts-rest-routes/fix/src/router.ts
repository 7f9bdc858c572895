import { match, takesRest, type Params } from "./match.ts";

export class Router {
  private routes: { pattern: string; name: string }[] = [];

  add(pattern: string, name: string): void {
    this.routes.push({ pattern, name });
    this.routes.sort((a, b) => Number(takesRest(a.pattern)) - Number(takesRest(b.pattern)));
  }

  find(path: string): { name: string; params: Params } | null {
    for (const { pattern, name } of this.routes) {
      const params = match(pattern, path);
      if (params) return { name, params };
    }
    return null;
  }
}
