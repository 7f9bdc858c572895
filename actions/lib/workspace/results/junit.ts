import { pathMatcher } from "../../git/path-patterns.js";
import type { Recorded, TestRun, TestRunner, TestStatus } from "./runner.js";

interface Element {
  attributes?: { name?: string; classname?: string; status?: string };
  testsuites?: Element[];
  testsuite?: Element[];
  testcase?: Element[];
  failure?: unknown;
  error?: unknown;
  skipped?: unknown;
}

type Naming = (test: { path: string; suites: string[]; className: string; name: string }) => string[];

function statusOf({ failure, error, skipped, attributes }: Element): TestStatus {
  if (skipped !== undefined) return "skipped";
  if (failure !== undefined || error !== undefined) return "failed";
  return /^(disabled|notrun|skipped)$/.test(attributes?.status ?? "") ? "skipped" : "passed";
}

function* casesIn(element: Element, suites: string[]): Iterable<[Element, string[]]> {
  for (const test of element.testcase ?? []) yield [test, suites];
  for (const root of element.testsuites ?? []) yield* casesIn(root, suites);
  for (const suite of element.testsuite ?? []) yield* casesIn(suite, [...suites, suite.attributes?.name ?? ""]);
}

async function parse(text: string | null): Promise<Element | null> {
  const [{ XMLParser }, { decodeXML }] = await Promise.all([import("fast-xml-parser"), import("entities")]);
  const parser = new XMLParser({
    ignoreAttributes: (name) => !["name", "classname", "status"].includes(name),
    attributesGroupName: "attributes",
    attributeNamePrefix: "",
    // A report could otherwise define entities that grow without end.
    processEntities: false,
    attributeValueProcessor: (_, value) => decodeXML(value),
    parseTagValue: false,
    isArray: (name) => ["testsuites", "testsuite", "testcase"].includes(name),
  });
  try {
    return text === null ? null : (parser.parse(text, true) as Element);
  } catch {
    return null;
  }
}

/** Reads the JUnit XML files that the command wrote. Null when it wrote none. */
export async function readReports(files: ReturnType<Recorded["written"]>, naming: Naming): Promise<TestRun | null> {
  let run: TestRun | null = null;
  for await (const { path, text } of files) {
    run ??= { tests: [], errors: [] };
    const report = await parse(text);
    if (!report?.testsuite && !report?.testsuites) run.errors.push(`${path} is too large, or is not JUnit XML`);
    for (const [test, suites] of casesIn(report ?? {}, [])) {
      const { classname: className = "", name = "" } = test.attributes ?? {};
      const parts = new Set(naming({ path, suites, className, name }).filter(Boolean));
      run.tests.push([[...parts].join(" > "), statusOf(test)]);
    }
  }
  return run;
}

/** For `ci.reports`. A report's own path is left out of the names, since many hold a date or a process id. */
export function junitReports(patterns: string[]): TestRunner {
  return {
    async *read(recorded) {
      const files = recorded.written(pathMatcher(patterns));
      const run = await readReports(files, ({ suites, className, name }) => [...suites, className, name]);
      if (run) yield run;
    },
  };
}
