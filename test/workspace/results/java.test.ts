import { homedir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { lacks, lacksRegistry } from "../../support/programs.js";
import { project } from "./fixture.js";

const javaTest = (body) => `import org.junit.*; public class ATest { ${body} }`;
const RED = javaTest(`@Test public void red() { Assert.fail(); } @Test @Ignore public void ignored() {}
  @Test public void seesNoHook() { Assert.assertNull(System.getenv("HARNESS_RESULTS")); }`);
const GREEN = javaTest("@Test public void green() {}");
const SOURCE = "src/test/java/ATest.java";

const lacksMaven =
  lacks("Maven's results", "mvn", "javac") || lacksRegistry("Maven's results", "mvn -q resources:help");

test.skipIf(lacksMaven)("Maven goes on to the modules that depend on a failing one, and stays red", async () => {
  const id = (name) => `<groupId>g</groupId><artifactId>${name}</artifactId><version>1</version>`;
  const pom = (body) => `<project><modelVersion>4.0.0</modelVersion>${body}</project>`;
  const needs = (artifact) => `<dependencies><dependency>${artifact}</dependency></dependencies>`;
  const module = (name, rest = "") => pom(`<parent>${id("root")}</parent><artifactId>${name}</artifactId>${rest}`);
  const files = {
    "pom.xml": pom(`${id("root")}<packaging>pom</packaging>
      <modules><module>a</module><module>b</module><module>broken</module></modules>
      <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
      ${needs("<groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version>")}`),
    "a/pom.xml": module("a"),
    [`a/${SOURCE}`]: RED,
    "b/pom.xml": module("b", needs(id("a"))),
    [`b/${SOURCE}`]: GREEN,
    "broken/pom.xml": module("broken"),
    [`broken/${SOURCE}`]: "not Java",
  };
  const env = { MAVEN_OPTS: `-XX:TieredStopAtLevel=1 -Dmaven.repo.local=${join(homedir(), ".m2/repository")}` };
  const { run } = await project(files, { mode: "none", env });

  const { tests, errors, exitCode, output } = await run("mvn -q test -pl a,b");
  expect(tests, output).toEqual({
    "a > ATest > red": "failed",
    "a > ATest > ignored": "skipped",
    "a > ATest > seesNoHook": "passed",
    "b > ATest > green": "passed",
  });
  expect({ errors, exitCode }).toEqual({ errors: [], exitCode: 1 });
  const broken = await run("mvn test -pl broken");
  expect(broken.results).toEqual({ tests: new Map(), errors: ["broken: testCompile failed"] });
});

test.skipIf(lacksMaven || lacks("Gradle's results", "gradle"))("Gradle goes on to every project", async () => {
  const { run } = await project(
    {
      "settings.gradle": 'include "a", "b", "broken"',
      "build.gradle": `subprojects {
      apply plugin: "java"
      repositories { mavenCentral() }
      dependencies { testImplementation "junit:junit:4.13.2" }
      test.failFast = true
    }`,
      "gradle.properties": "org.gradle.jvmargs=-XX:TieredStopAtLevel=1",
      [`a/${SOURCE}`]: RED,
      [`b/${SOURCE}`]: GREEN,
      [`broken/${SOURCE}`]: "not Java",
    },
    { mode: "none" },
  );
  const { tests, errors, exitCode, output } = await run("gradle -q --no-daemon test");
  expect(tests, output).toEqual({
    "a:test > ATest > red": "failed",
    "a:test > ATest > ignored": "skipped",
    "a:test > ATest > seesNoHook": "passed",
    "b:test > ATest > green": "passed",
  });
  expect({ errors, exitCode }).toEqual({ errors: ["The task :broken:compileTestJava failed"], exitCode: 1 });
});
