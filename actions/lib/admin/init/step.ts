export interface SetupStep {
  text: string;
  commands: string[];
}

export const step = (text: string, ...commands: string[]): SetupStep => ({ text, commands });
