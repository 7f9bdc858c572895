import { captures, type Ecosystem } from "./ecosystem.js";

const PROGRAMS = /(^|\/)mvnw?$/;

/**
 * Surefire downloads a framework's provider only after it finds a test class, so this selects every class but no
 * method.
 */
const NO_TESTS = [
  ...["'-Dtest=*Test*#noSuchMethod'", "'-Dit.test=*IT*#noSuchMethod'", "-DfailIfNoTests=false"],
  ...["-Dsurefire.failIfNoSpecifiedTests=false", "-Dfailsafe.failIfNoSpecifiedTests=false"],
  ...["-Dmaven.test.failure.ignore=true", "-Djacoco.haltOnFailure=false", "--fail-never", "--batch-mode", "--quiet"],
];

export const maven: Ecosystem = {
  manifests: ["pom.xml"],
  inputs: [".mvn/"],
  dependenciesIn: (path, text) =>
    /(^|\/)pom\.xml$/.test(path) ? captures(text, /<(?:dependency|plugin)>[^]*?<artifactId>([^<]+)/g) : [],
  downloads: [".m2/repository", ".m2/wrapper"],
  // Gradle uses Maven's registry, so this entry serves both.
  registry: {
    manifests: ["pom.xml", "build.gradle", "build.gradle.kts"],
    name: /^\w[\w.-]*(:[\w.+-]+)*$/,
    example: "group:artifact:1.2",
    managers: [{ program: "Maven or Gradle" }],
  },
  programs: PROGRAMS,
  steps(project) {
    const program = project.has("mvnw") ? "./mvnw" : "mvn";
    return { setup: [`${program} -B -q validate`], ci: [`${program} -B test`] };
  },
  download(words) {
    if (!PROGRAMS.test(words[0] ?? "")) return null;
    // Calls that differ only in what they print become the same line, which runs once.
    const meant = words.filter((word) => !/^(-[BqV]|-ntp|--(batch-mode|quiet|no-transfer-progress))$/.test(word));
    return [...meant, ...NO_TESTS].join(" ").replace(/ validate /, " test ");
  },
  // Removes the artifacts that `mvn install` built from this commit, which a later commit must not use as its own.
  cleanUpAfterDownload: `find ~/.m2 -name _remote.repositories -exec grep -l '>=$' {} + | xargs -r dirname | xargs -r rm -rf`,
};
