"""Filters rustdoc's JSON: drops the prose, the private types, and all that names a machine or a host."""

import json
import re
import sys

crate = json.load(sys.stdin)
index = crate["index"]


def members(item_id: int) -> list[int]:
    """The items within an item. A private field counts, since it makes its struct opaque."""
    ((kind, inner),) = index[str(item_id)]["inner"].items()
    if kind == "module":
        inner["items"] = [it for it in inner["items"] if index[str(it)]["visibility"] == "public"]
    if kind == "use":
        return [inner["id"]] if str(inner["id"]) in index else []
    if not isinstance(inner, dict):
        return []
    if "impls" in inner:
        # Blanket impls come from the dependencies, and are most of the file.
        inner["impls"] = [
            it for it in inner["impls"] if index[str(it)]["inner"]["impl"]["blanket_impl"] is None
        ]
    found = [it for key in ("items", "impls", "variants") for it in inner.get(key, [])]
    if kind in ("struct", "variant") and isinstance(inner["kind"], dict):
        (shape,) = inner["kind"].values()
        found += shape["fields"] if isinstance(shape, dict) else shape
    return [it for it in found if str(it) in index]


kept, queue = {}, [crate["root"]]
while queue:
    item_id = queue.pop()
    if str(item_id) not in kept:
        kept[str(item_id)] = index[str(item_id)]
        queue += members(item_id)

for item in kept.values():
    item.update(docs=None, links={})
    # Items from dependencies and the standard library have absolute paths.
    if item["span"] and not item["span"]["filename"].startswith("src/"):
        item["span"] = None
for dependency in crate["external_crates"].values():
    dependency.update(html_root_url=None, path="")
named = {*kept, *re.findall(r'"id": (\d+)', json.dumps(kept))}
# cargo-semver-checks also looks up traits that the crate does not name, such as `Sized`.
paths = {k: v for k, v in crate["paths"].items() if k in named or v["kind"] == "trait"}
crate.update(index=kept, paths=paths)
json.dump(crate, sys.stdout, separators=(",", ":"), sort_keys=True)
