import { captures, type Ecosystem } from "./ecosystem.js";

const PROGRAMS = /(^|\/)gradlew?$/;

/** Gradle resolves a task's class path when the task starts, so each test task starts, and ends before its first test. */
const NO_TESTS =
  "allprojects { tasks.withType(Test).configureEach { doFirst { it.classpath.files; throw new StopExecutionException() } } }";

export const gradle: Ecosystem = {
  manifests: ["settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"],
  inputs: [
    "*.gradle",
    "*.gradle.kts",
    "gradle.properties",
    "gradle-wrapper.properties",
    "*.versions.toml",
    "*.lockfile",
  ],
  dependenciesIn: (path, text) =>
    /\.gradle(\.kts)?$|\.versions\.toml$/.test(path) ? captures(text, /["']([\w-]+\.[\w.-]+:[\w.-]+)[:"']/g) : [],
  dependencies: [".gradle"],
  neverCommitted: [".gradle"],
  downloads: [".gradle/caches/modules-2", ".gradle/wrapper"],
  programs: PROGRAMS,
  steps(project) {
    // Beside Maven's build it would run the same tests again.
    if (project.has("pom.xml")) return { setup: [], ci: [] };
    const program = project.has("gradlew") && project.has("gradle/wrapper/gradle-wrapper.jar") ? "./gradlew" : "gradle";
    return { setup: [`${program} --quiet help`], ci: [`${program} test`] };
  },
  download: (words) =>
    PROGRAMS.test(words[0] ?? "")
      ? `echo '${NO_TESTS}' >no-tests.gradle && ${words.join(" ").replace(/ help$/, " test")} --init-script no-tests.gradle --continue --no-build-cache --quiet`
      : null,
  cleanUpAfterDownload: "rm -rf ~/.gradle/daemon",
};
