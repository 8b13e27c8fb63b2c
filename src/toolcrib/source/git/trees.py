"""A registry as a commit or the index holds it."""

import posixpath
from collections.abc import Iterator, Sequence

from toolcrib.model.errors import ToolcribError
from toolcrib.source.git.command import Git
from toolcrib.source.location import SETTINGS_NAMES, has_settings
from toolcrib.source.trees import Item, Tree, is_visible


def commit_tree(git: Git, commit: str, prefix: str) -> Tree:
    rows = git.records("ls-tree", "-r", "-z", "--long", commit, "--", f"{prefix}/" if prefix else ".")
    items = {}
    for row in rows:
        details, _, path = row.partition("\t")
        mode, _, blob_id, size = details.split()
        items[path] = item_of(mode, size, blob_id)
    return _tree(git, prefix, items)


def index_tree(git: Git, prefix: str) -> Tree:
    """What the next commit would hold."""
    scope = f"{prefix}/" if prefix else "."
    staged = []
    for row in git.records("ls-files", "--stage", "-z", "--", scope):
        details, _, path = row.partition("\t")
        mode, blob_id, stage = details.split()
        if stage != "0":
            raise ToolcribError(f"{path} has a merge conflict", f"resolve it, then `git add {path}`")
        staged.append((path, mode, blob_id))
    asked = "".join(f"{blob_id}\n" for _, _, blob_id in staged).encode()
    sizes = git.run("cat-file", "--batch-check=%(objectsize)", "--buffer", stdin=asked).decode().splitlines()
    items = {path: item_of(mode, size, blob) for (path, mode, blob), size in zip(staged, sizes, strict=True)}
    if "0" in sizes:
        # `git add -N` leaves an empty entry that the commit will not hold.
        for path in git.records("diff-files", "--name-only", "--diff-filter=A", "-z", "--", scope):
            del items[path]
    if not items:
        raise ToolcribError(f"nothing of {prefix or 'the registry'} is staged", f"run `git add {scope}`")
    return _tree(git, prefix, items)


def registry_at(git: Git, commit: str, now: Tree) -> Tree | None:
    """The same registry at another commit, even if it has moved since. None if there was none."""
    in_place = commit_tree(git, commit, now.prefix)
    if _looks_like_registry(in_place):
        return in_place
    paths = git.records("ls-tree", "-r", "-z", "--name-only", commit)
    folders = {posixpath.dirname(path) for path in paths if posixpath.basename(path) in SETTINGS_NAMES}
    # A registry that still exists in the work tree is a different one, not ours before a move.
    left = [commit_tree(git, commit, folder) for folder in sorted(folders) if not has_settings(git.root / folder)]
    related = [tree for tree in left if any(path.startswith(("servers/", "teams/")) for path in tree.items)]
    return max(related, key=lambda tree: len(tree.items.keys() & now.items.keys()), default=None)


def _looks_like_registry(tree: Tree) -> bool:
    return any(path in SETTINGS_NAMES or path.startswith("servers/") for path in tree.items)


def item_of(mode: str, size: str, blob_id: str) -> Item:
    if mode.startswith("100"):
        return Item("file", int(size) if size.isdigit() else 0, blob_id)
    return Item("link" if mode == "120000" else "other", 0)


def _tree(git: Git, prefix: str, by_full_path: dict[str, Item]) -> Tree:
    skipped = len(prefix) + 1 if prefix else 0
    items = {path[skipped:]: item for path, item in by_full_path.items() if is_visible(path[skipped:])}

    def read_all(paths: Sequence[str]) -> Iterator[bytes]:
        return git.blobs([items[path].blob_id or "" for path in paths])

    return Tree(prefix, items, read_all)
