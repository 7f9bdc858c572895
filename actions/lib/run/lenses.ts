/** Apart from the schemas, which a step with nothing to do does not load. */
export const LENSES = ["intent", "correctness", "tests_security"] as const;
