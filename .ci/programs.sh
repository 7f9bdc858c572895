# Puts the outside programs that the tests use on PATH, taking the missing ones from conda-forge.
# The machine's own come first.

# Under root the tests run PostgreSQL as another user, who cannot read root's home.
cache=$( ((EUID == 0)) && echo /var/cache || echo "${XDG_CACHE_HOME:-$HOME/.cache}")
tools="$cache/harness-ci"
export PATH="$PATH:$tools/bin:$tools-bun/bin"

declare -A packages=(
  [act]=act [actionlint]=actionlint [bwrap]=bubblewrap [gitea]=gitea [git-lfs]=git-lfs
  [cargo]=rust [go]=go [make]=make [ps]=procps-ng [python3]=python
  [pnpm]=pnpm=10 [postgres]=postgresql
  [cmake]=cmake [gradle]=gradle [javac]=openjdk [mvn]=maven [pytest]=pytest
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

install_into() {
  local prefix=$1
  shift
  if ! command -v micromamba >/dev/null; then
    echo "The tests need: $*. Install them, or install micromamba and run this again." >&2
    exit 1
  fi
  local verb=create
  [[ -d "$prefix/conda-meta" ]] && verb=install
  micromamba "$verb" --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" >/dev/null
}

((${#missing[@]} == 0)) || install_into "$tools" "${missing[@]}"
# bun and Node 24 need different versions of ICU, so they cannot share an environment.
command -v bun >/dev/null || install_into "$tools-bun" bun
