import type { PlannedTask } from "../run/protocol.js";

interface Strategy {
  approach: string;
  /** Yes is the good answer to each. The keys are those of the report's `self_check`. */
  questions: Record<string, string>;
}

const ALWAYS = {
  criteria_met: "Is every acceptance criterion met?",
  constraints_kept: "Is every constraint kept?",
};

export const STRATEGIES: Record<PlannedTask["task_type"], Strategy> = {
  code: {
    approach: "Find the cause and its callers, change the code, and cover the new behaviour with a test.",
    questions: { ...ALWAYS, tests_pass: "Do the tests near your change pass, none of them weakened?" },
  },
  test: {
    approach: "Follow the existing tests. Assert behaviour, edge cases included, and leave the code under test alone.",
    questions: { ...ALWAYS, can_fail: "Would each new test fail if the behaviour broke?" },
  },
  docs: {
    approach: "Read the code that you describe, and write in the voice of the pages around it.",
    questions: { ...ALWAYS, accurate: "Does every name, example and link match the repository?" },
  },
  data: {
    approach: "Look at the data's shape first, keep its format, and compare counts before and after.",
    questions: { ...ALWAYS, data_intact: "Does the result parse, with no record lost by accident?" },
  },
  research: {
    approach: "Gather evidence first. Write the findings to a file, and keep facts apart from guesses.",
    questions: { ...ALWAYS, sourced: "Does every finding name its source?" },
  },
};
