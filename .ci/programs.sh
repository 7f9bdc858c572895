# Puts the outside programs that the tests use on PATH, taking the missing ones from conda-forge.
# The machine's own come first.

# Under root the tests run PostgreSQL as another user, who cannot read root's home.
cache=$( ((EUID == 0)) && echo /var/cache || echo "${XDG_CACHE_HOME:-$HOME/.cache}")
tools="$cache/harness-ci"
export PATH="$PATH:$tools/bin"

declare -A packages=(
  [act]=act [actionlint]=actionlint [bwrap]=bubblewrap [gitea]=gitea [git-lfs]=git-lfs
  [cargo]=rust [go]=go [make]=make [ps]=procps-ng [python3]=python
  [pnpm]=pnpm=10 [postgres]=postgresql
  [bun]=bun [cmake]=cmake [gradle]=gradle [javac]=openjdk [mvn]=maven [pytest]=pytest
)
missing=()
for program in "${!packages[@]}"; do
  command -v "$program" >/dev/null || missing+=("${packages[$program]}")
done

# act runs the actions on the first Node 24 on PATH. All else runs on the machine's own Node.
has_actions_node() {
  local node
  while read -r node; do
    [[ "$("$node" --version 2>/dev/null)" == v24.* ]] && return 0
  done < <(type -ap node)
  return 1
}
has_actions_node || missing+=(nodejs=24)

if ((${#missing[@]})); then
  if ! command -v micromamba >/dev/null; then
    echo "The tests need: ${missing[*]}. Install them, or install micromamba and run this again." >&2
    exit 1
  fi
  verb=$([[ -d "$tools/conda-meta" ]] && echo install || echo create)
  micromamba "$verb" --yes --quiet --prefix "$tools" --override-channels --channel conda-forge "${missing[@]}"
fi
