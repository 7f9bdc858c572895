import picomatch from "picomatch";

/** Matches paths as `.gitignore` does: a pattern with no inner slash matches at any depth, a folder its contents. */
export function pathMatcher(patterns: readonly string[]): (path: string) => boolean {
  const rules = patterns.map((written) => {
    const negated = written.startsWith("!");
    const pattern = negated ? written.slice(1) : written;
    const name = pattern
      .replace(/^\.?\//, "")
      .replace(/\/$/, "")
      .replace(/(?<!\\)[()|]/g, "\\$&");
    const glob = pattern.slice(0, -1).includes("/") ? name : `**/${name}`;
    // To picomatch, `a/**` also matches `a` itself.
    const own = glob.replace(/\/\*\*$/, "/**/*");
    const globs = pattern.endsWith("/") ? [`${own}/**/*`] : [own, `${own}/**/*`];
    // Compiled at first use, since several lists are made while the program starts.
    let compiled: picomatch.Matcher | undefined;
    const matches = (path: string) => (compiled ??= picomatch(globs, { dot: true, nonegate: true, flags: "s" }))(path);
    return { negated, matches };
  });
  return (path) => rules.findLast((rule) => rule.matches(path))?.negated === false;
}
