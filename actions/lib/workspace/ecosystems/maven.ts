import type { Ecosystem } from "./ecosystem.js";

const PROGRAMS = /(^|\/)mvnw?$/;

/** Surefire downloads a framework's provider only once it has found a test class, so every class is given no method. */
const NO_TESTS = [
  ...["'-Dtest=*Test*#noSuchMethod'", "'-Dit.test=*IT*#noSuchMethod'", "-DfailIfNoTests=false"],
  ...["-Dsurefire.failIfNoSpecifiedTests=false", "-Dfailsafe.failIfNoSpecifiedTests=false"],
  ...["-Dmaven.test.failure.ignore=true", "-Djacoco.haltOnFailure=false", "--fail-never", "--batch-mode", "--quiet"],
];

export const maven: Ecosystem = {
  manifests: ["pom.xml"],
  inputs: [".mvn/"],
  downloads: [".m2/repository", ".m2/wrapper"],
  programs: PROGRAMS,
  steps(project) {
    const program = project.has("mvnw") ? "./mvnw" : "mvn";
    return { setup: [`${program} -B -q validate`], ci: [`${program} -B test`] };
  },
  download: (words) =>
    PROGRAMS.test(words[0] ?? "") ? [...words, ...NO_TESTS].join(" ").replace(/ validate /, " test ") : null,
  // What `mvn install` put there is this commit's code, which must not stand in for a later one's.
  afterBuildingCopy: `find ~/.m2 -name _remote.repositories -exec grep -l '>=$' {} + | xargs -r dirname | xargs -r rm -rf`,
};
