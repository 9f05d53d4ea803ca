//! Which file of a crate uses which, read from its syntax. Code under `#[cfg(test)]` is left out.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, ImplItem, Item, UseTree, Visibility};

type ItemPath = Vec<String>;
type Read<'a> = &'a dyn Fn(&Path) -> Option<String>;

/// More steps than any chain of re-exports has. Glob imports can lead in a circle.
const MAX_STEPS: usize = 8;

/// The modules of one crate, its root first.
pub struct ModuleGraph(Vec<Module>);

#[derive(Default)]
struct Module {
    file: PathBuf,
    /// The folder that holds the files of its children.
    folder: PathBuf,
    parent: usize,
    /// One name may stand for a file for each operating system.
    children: Vec<(String, usize)>,
    defined: BTreeSet<String>,
    imported: Vec<(String, ItemPath)>,
    globs: Vec<ItemPath>,
    /// The paths in its code and in its private `use` items.
    used: BTreeSet<ItemPath>,
    /// The types for which it has an inherent `impl` block.
    implemented: Vec<ItemPath>,
}

impl ModuleGraph {
    /// `read` gives the text of a path below the crate's source folder.
    pub fn load(read: Read<'_>) -> Self {
        let mut graph = Self(Vec::new());
        graph.add_file("lib.rs".into(), PathBuf::new(), 0, read);
        graph
    }

    /// The shortest import cycle through each file that lies on one, as `a.rs -> b.rs -> a.rs`.
    pub fn cycles(&self) -> BTreeSet<String> {
        let mut uses: BTreeMap<&Path, BTreeSet<&Path>> = BTreeMap::new();
        for (id, module) in self.0.iter().enumerate() {
            let definers = module.used.iter().flat_map(|path| self.definers(id, path));
            let others = definers.map(|it| &*it.file).filter(|file| *file != module.file);
            uses.entry(&module.file).or_default().extend(others);
        }
        let describe = |mut cycle: Vec<&Path>| {
            let first = (0..cycle.len()).min_by_key(|&index| cycle[index]).unwrap();
            cycle.rotate_left(first);
            cycle.push(cycle[0]);
            cycle.into_iter().map(show).collect::<Vec<_>>().join(" -> ")
        };
        uses.keys().filter_map(|file| shortest_cycle(&uses, file)).map(describe).collect()
    }

    /// The inherent `impl` blocks that lie neither in their type's file nor in its module's folder.
    pub fn stray_impls(&self) -> BTreeSet<String> {
        let mut strays = BTreeSet::new();
        for (id, Module { file, implemented, .. }) in self.0.iter().enumerate() {
            for path in implemented {
                let is_home = |home: &&Module| *file == home.file || file.starts_with(&home.folder);
                if !self.definers(id, path).iter().any(is_home) {
                    strays.insert(format!("impl {} in {}", path.join("::"), show(file)));
                }
            }
        }
        strays
    }

    fn add_file(&mut self, file: PathBuf, folder: PathBuf, parent: usize, read: Read<'_>) -> usize {
        let text = read(&file).unwrap_or_else(|| panic!("{} is missing", file.display()));
        let items = syn::parse_file(&text).unwrap().items;
        self.add(Module { file, folder, parent, ..Module::default() }, &items, read)
    }

    fn add(&mut self, mut module: Module, items: &[Item], read: Read<'_>) -> usize {
        let id = self.0.len();
        self.0.push(Module::default());
        for item in items.iter().filter(|item| !is_for_tests(header(item).0)) {
            let Item::Mod(child) = item else {
                module.defined.extend(header(item).1.map(ToString::to_string));
                module.visit_item(item);
                continue;
            };
            let name = child.ident.to_string();
            let folder = module.folder.join(&name);
            if let Some((_, items)) = &child.content {
                let inline =
                    Module { file: module.file.clone(), folder, parent: id, ..Module::default() };
                module.children.push((name, self.add(inline, items, read)));
                continue;
            }
            let named = child.attrs.iter().filter_map(path_attribute);
            let mut files: Vec<_> = named.map(|file| module.file.with_file_name(file)).collect();
            let usual = [folder.with_extension("rs"), folder.join("mod.rs")];
            files.extend(usual.into_iter().filter(|file| read(file).is_some()));
            assert!(!files.is_empty(), "{} has no file", folder.display());
            for file in files {
                module.children.push((name.clone(), self.add_file(file, folder.clone(), id, read)));
            }
        }
        self.0[id] = module;
        id
    }

    /// The modules that define what `path` means in the module `from`. None for another crate's.
    fn definers(&self, from: usize, path: &[String]) -> Vec<&Module> {
        // A lone word is a variable or an item, even if a child module has the same name.
        let is_bound = |name| self.0[from].imported.iter().any(|(bound, _)| bound == name);
        if matches!(path, [name] if !is_bound(name) && self.0[from].has_child(name)) {
            return Vec::new();
        }
        self.resolve(from, path, MAX_STEPS).into_iter().map(|id| &self.0[id]).collect()
    }

    fn resolve(&self, from: usize, path: &[String], steps: usize) -> Vec<usize> {
        let module = &self.0[from];
        let Some((name, rest)) = path.split_first() else { return vec![from] };
        match name.as_str() {
            _ if steps == 0 => return Vec::new(),
            "crate" => return self.resolve(0, rest, steps),
            "super" => return self.resolve(module.parent, rest, steps),
            "self" => return self.resolve(from, rest, steps),
            _ => {}
        }
        let follow =
            |start: &[String], rest| self.resolve(from, &[start, rest].concat(), steps - 1);
        let imports: Vec<_> = module.imported.iter().filter(|(bound, _)| bound == name).collect();
        // A function may have the name of a module, which is meant if the path goes on.
        let may_be_an_item = module.defined.contains(name) || !imports.is_empty();
        if module.has_child(name) && !(rest.is_empty() && may_be_an_item) {
            let children = module.children.iter().filter(|(child, _)| child == name);
            children.flat_map(|&(_, child)| self.resolve(child, rest, steps)).collect()
        } else if module.defined.contains(name) {
            vec![from]
        } else if imports.is_empty() {
            let globs = module.globs.iter().filter(|glob| glob[0] != *name);
            globs.flat_map(|glob| follow(glob, path)).collect()
        } else {
            imports.into_iter().flat_map(|(_, target)| follow(target, rest)).collect()
        }
    }
}

impl Module {
    fn has_child(&self, name: &str) -> bool {
        self.children.iter().any(|(child, _)| child == name)
    }

    fn add_use(&mut self, tree: &UseTree, mut path: ItemPath, is_re_export: bool) {
        let (item, bound) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add_use(&step.tree, path, is_re_export);
            }
            UseTree::Group(group) => {
                for tree in &group.items {
                    self.add_use(tree, path.clone(), is_re_export);
                }
                return;
            }
            UseTree::Glob(_) => {
                self.used.extend((!is_re_export).then(|| path.clone()));
                return self.globs.push(path);
            }
            UseTree::Name(name) => (&name.ident, None),
            UseTree::Rename(rename) => (&rename.ident, Some(rename.rename.to_string())),
        };
        path.extend((item != "self").then(|| item.to_string()));
        self.used.extend((!is_re_export).then(|| path.clone()));
        self.imported.push((bound.unwrap_or_else(|| path[path.len() - 1].clone()), path));
    }

    /// A macro's arguments have no syntax tree, so each run of `a::b::c` is taken for a path.
    fn add_paths_in(&mut self, tokens: TokenStream) {
        let (mut path, mut colons) = (ItemPath::new(), 0);
        for token in tokens {
            if matches!(&token, TokenTree::Punct(mark) if mark.as_char() == ':') {
                colons += 1;
                continue;
            }
            if std::mem::take(&mut colons) != 2 || !matches!(token, TokenTree::Ident(_)) {
                self.used.extend(Some(std::mem::take(&mut path)).filter(|path| path.len() > 1));
            }
            match token {
                TokenTree::Ident(word) => path.push(word.to_string()),
                TokenTree::Group(group) => self.add_paths_in(group.stream()),
                _ => {}
            }
        }
        self.used.extend(Some(path).filter(|path| path.len() > 1));
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_use(&item.tree, Vec::new(), !matches!(item.vis, Visibility::Inherited));
    }

    fn visit_item_impl(&mut self, item: &syn::ItemImpl) {
        if let (None, syn::Type::Path(implemented)) = (&item.trait_, &*item.self_ty) {
            self.implemented.push(segments(&implemented.path));
        }
        visit::visit_item_impl(self, item);
    }

    fn visit_impl_item(&mut self, item: &ImplItem) {
        if !matches!(item, ImplItem::Fn(method) if is_for_tests(&method.attrs)) {
            visit::visit_impl_item(self, item);
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.used.insert(segments(path));
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        self.add_paths_in(call.tokens.clone());
    }

    /// The `super` of `pub(super)` uses nothing.
    fn visit_visibility(&mut self, _: &Visibility) {}
}

fn segments(path: &syn::Path) -> ItemPath {
    path.segments.iter().map(|segment| segment.ident.to_string()).collect()
}

/// An item's attributes, and the name that it defines.
fn header(item: &Item) -> (&[Attribute], Option<&syn::Ident>) {
    match item {
        Item::Const(it) => (&it.attrs, Some(&it.ident)),
        Item::Enum(it) => (&it.attrs, Some(&it.ident)),
        Item::Fn(it) => (&it.attrs, Some(&it.sig.ident)),
        Item::Macro(it) => (&it.attrs, it.ident.as_ref()),
        Item::Static(it) => (&it.attrs, Some(&it.ident)),
        Item::Struct(it) => (&it.attrs, Some(&it.ident)),
        Item::Trait(it) => (&it.attrs, Some(&it.ident)),
        Item::Type(it) => (&it.attrs, Some(&it.ident)),
        Item::Impl(it) => (&it.attrs, None),
        Item::Mod(it) => (&it.attrs, None),
        Item::Use(it) => (&it.attrs, None),
        _ => (&[], None),
    }
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    let lists = attributes.iter().filter_map(|attribute| attribute.meta.require_list().ok());
    lists.filter(|list| list.path.is_ident("cfg")).any(|list| {
        let condition = list.tokens.to_string().replace(' ', "");
        condition == "test" || condition.starts_with("all(test,")
    })
}

/// The file of `#[path = "..."]` or `#[cfg_attr(condition, path = "...")]`.
fn path_attribute(attribute: &Attribute) -> Option<PathBuf> {
    let list = syn::punctuated::Punctuated::<syn::Meta, syn::Token![,]>::parse_terminated;
    let inner = attribute.parse_args_with(list).into_iter().flatten();
    inner.chain([attribute.meta.clone()]).find_map(|meta| {
        let pair = meta.require_name_value().ok().filter(|pair| pair.path.is_ident("path"))?;
        match &pair.value {
            syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(file), .. }) => {
                Some(file.value().into())
            }
            _ => None,
        }
    })
}

fn shortest_cycle<'a>(
    uses: &BTreeMap<&'a Path, BTreeSet<&'a Path>>,
    start: &'a Path,
) -> Option<Vec<&'a Path>> {
    let (mut routes, mut seen) = (VecDeque::from([vec![start]]), BTreeSet::new());
    while let Some(route) = routes.pop_front() {
        for &next in &uses[route[route.len() - 1]] {
            if next == start {
                return Some(route);
            }
            if seen.insert(next) {
                routes.push_back([&route[..], &[next]].concat());
            }
        }
    }
    None
}

fn show(file: &Path) -> String {
    file.display().to_string().replace('\\', "/")
}
