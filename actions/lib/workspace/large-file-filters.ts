/** Git filters for Git LFS files that need no git-lfs, no network and no write to the repository. */

/** Takes nothing but hex digits from the pointer. When there is no such content it fails, and git keeps the pointer. */
export function smudgeFrom(contentsDir: string): string {
  const dir = `'${contentsDir.replaceAll("'", "'\\''").replaceAll("%", "%%")}'`;
  return `read -r version; read -r oid; exec cat ${dir}/"\${oid##*[!0-9a-f]}"`;
}

/** Makes a pointer, and stores nothing. */
export const CLEAN = [
  'file=$(mktemp) && cat >"$file" || exit',
  `if [ ! -s "$file" ] || head -c 23 "$file" | grep -q '^version https://git-lfs'; then cat "$file"`,
  "else echo version https://git-lfs.github.com/spec/v1",
  'echo "oid sha256:$({ sha256sum || shasum -a 256; } <"$file" 2>/dev/null | cut -c -64)"',
  'echo size $(wc -c <"$file")',
  "fi",
  'rm "$file"',
].join("; ");
