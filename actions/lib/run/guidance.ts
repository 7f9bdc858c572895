/** Where a repository keeps what it tells Harness's agents: prompts, profiles and lessons. */
export const GUIDANCE_DIR = ".github/harness";
export const PROFILES_DIR = `${GUIDANCE_DIR}/profiles`;
export const AGENTS_DIR = `${GUIDANCE_DIR}/agents`;

export function isGuidance(path: string): boolean {
  return path.startsWith(`${GUIDANCE_DIR}/`) && /\.md$/i.test(path);
}
