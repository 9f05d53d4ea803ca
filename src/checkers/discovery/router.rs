//! Which checkers a file gets, and at which roots.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::locate::Candidates;
use super::marker::MarkerMatch;
use super::roots::{MarkerCache, Root};
use super::site::Site;
use super::usage::Usage;
use crate::checkers::catalog::Catalog;
use crate::checkers::language::is_a_component;
use crate::checkers::spec::Spec;

/// Results are cached, so make a new router after files may have changed.
pub(crate) struct Router<'a> {
    catalog: &'a Catalog,
    site: &'a Site,
    pub(super) markers: MarkerCache<'a>,
    usages: HashMap<(&'a str, PathBuf), Rc<Usage>>,
    routes: HashMap<(&'a str, PathBuf, bool), Option<Rc<Route<'a>>>>,
    usable: HashMap<(&'a str, PathBuf), bool>,
}

/// How one checker comes to check a folder's files.
pub(crate) struct Route<'a> {
    pub(crate) root: Root,
    pub(crate) reason: Reason<'a>,
    pub(crate) usage: Rc<Usage>,
    /// Whether the project or the configuration has chosen it, for the files that `usage` covers.
    pub(super) is_adopted: bool,
}

#[derive(Clone)]
pub(crate) enum Reason<'a> {
    /// aftercheck's configuration asks for the checker.
    Demanded,
    /// This file of the project asks for the checker.
    Configured(#[cfg_attr(not(feature = "cli"), expect(dead_code))] PathBuf),
    Default,
    /// The checker stands in for the configured one, which cannot run.
    InsteadOf(&'a Arc<Spec>, Box<Self>),
}

impl<'a> Router<'a> {
    pub(crate) fn new(catalog: &'a Catalog, site: &'a Site) -> Self {
        let markers = MarkerCache::new(&site.workspace);
        let (usages, routes, usable) = Default::default();
        Self { catalog, site, markers, usages, routes, usable }
    }

    pub(super) fn specs(&self) -> &'a [Arc<Spec>] {
        self.catalog.specs()
    }

    /// `None` if the file is another checker's, or its project does not use this one.
    pub(crate) fn route(&mut self, spec: &'a Spec, file: &Path) -> Option<Rc<Route<'a>>> {
        let folder = file.parent().unwrap_or(file);
        // A kind of file that none of its rivals checks is its own, whoever has the role.
        let is_a_rival = |it: &Arc<Spec>| it.name != spec.name && it.shares_role_with(spec);
        let has_no_rival = spec.role.is_some()
            && is_a_component(file)
            && spec.claims(file)
            && !self.specs().iter().any(|it| is_a_rival(it) && it.claims(file));
        let key = (spec.name.as_str(), folder.to_owned(), has_no_rival);
        if let Some(known) = self.routes.get(&key) {
            return known.clone();
        }
        let reason = self.choose(spec, folder).filter(|(chosen, _)| chosen.name == spec.name);
        let reason = reason.map(|(_, reason)| reason).or(has_no_rival.then_some(Reason::Default));
        let route = reason.map(|reason| {
            let (root, usage) = (self.markers.root(spec, folder), self.usage(spec, folder));
            let is_the_projects = match reason {
                Reason::Configured(_) => true,
                Reason::Default => false,
                _ => usage.evidence().is_some() || self.configuration(spec, folder).is_some(),
            };
            let is_adopted = spec.is_imposed() || (is_the_projects && !usage.is_waived);
            Rc::new(Route { root, reason, usage, is_adopted })
        });
        self.routes.insert(key, route.clone());
        route
    }

    /// Whether the project at `root` has adopted the checker, for any of its files.
    pub(crate) fn adopts(&mut self, spec: &'a Spec, root: &Path) -> bool {
        self.route(spec, &root.join("any")).is_some_and(|route| route.is_adopted)
    }

    /// The checker that has the role of `spec` in a folder.
    fn choose(&mut self, spec: &Spec, folder: &Path) -> Option<(&'a Arc<Spec>, Reason<'a>)> {
        let specs = self.catalog.specs();
        let mut rivals: Vec<_> =
            specs.iter().filter(|other| other.shares_role_with(spec)).collect();
        let (wanted, reason) = self.wanted(&rivals, folder)?;
        if rivals.len() == 1 || self.is_usable(wanted, folder) {
            return Some((wanted, reason));
        }
        // The default is the best substitute, and then the later ones.
        rivals.sort_by_key(|rival| !rival.only_if_configured);
        Some(match rivals.into_iter().rev().find(|rival| self.is_usable(rival, folder)) {
            Some(stand_in) => (stand_in, Reason::InsteadOf(wanted, Box::new(reason))),
            // Whoever turns one stand-in off does not want to be told to install another.
            None if matches!(reason, Reason::Default)
                && wanted.stands_in
                && self.catalog.has_turned_off_a_rival_of(wanted) =>
            {
                return None;
            }
            None => (wanted, reason),
        })
    }

    fn wanted(
        &mut self,
        rivals: &[&'a Arc<Spec>],
        folder: &Path,
    ) -> Option<(&'a Arc<Spec>, Reason<'a>)> {
        if let Some(demanded) = rivals.iter().find(|rival| rival.is_demanded()) {
            return Some((demanded, Reason::Demanded));
        }
        let mut marked = Vec::new();
        let mut used = Vec::new();
        for &rival in rivals {
            let usage = self.usage(rival, folder);
            if usage.is_waived && rival.role.is_none() {
                continue;
            }
            marked.extend(self.configuration(rival, folder).map(|it| (rival, it)));
            let evidence = usage.evidence().filter(|_| !rival.adoption.needs_configuration);
            used.extend(evidence.map(|file| (rival, file.clone())));
        }
        // The checker with the nearest marker wins, and of equally near ones the first. But one that
        // the project runs beats one whose configuration merely lies at its top.
        let is_used = |spec: &Spec| used.iter().any(|(it, _)| it.name == spec.name);
        let nearest = marked
            .iter()
            .rev()
            .max_by_key(|(rival, it)| (it.folder.as_os_str().len(), is_used(rival)));
        let nearest = nearest.filter(|(rival, it)| {
            is_used(rival)
                || it.folder != self.site.workspace
                || (used.is_empty() && !(rival.stands_in && self.runs_a_replacement(folder)))
        });
        if let Some((rival, file)) =
            nearest.map(|(rival, it)| (*rival, it.file.clone())).or(used.first().cloned())
        {
            return Some((rival, Reason::Configured(file)));
        }
        let amended = rivals.iter().rfind(|rival| rival.role.is_some() && rival.has_own_settings());
        let default = rivals.iter().find(|rival| !rival.only_if_configured);
        let stand_in = rivals.iter().rfind(|rival| rival.stands_in);
        Some((amended.or(default).or(stand_in)?, Reason::Default))
    }

    /// Whether a command of the project runs a checker that replaces stand-ins.
    fn runs_a_replacement(&mut self, folder: &Path) -> bool {
        let mut replacements = self.specs().iter().filter(|it| it.replaces_stand_ins);
        replacements.any(|spec| self.usage(spec, folder).run_by.is_some())
    }

    fn configuration(&mut self, spec: &'a Spec, folder: &Path) -> Option<Rc<MarkerMatch>> {
        self.markers.nearest(spec.configured_by.as_ref()?, folder)
    }

    fn usage(&mut self, spec: &'a Spec, folder: &Path) -> Rc<Usage> {
        if spec.adoption.commands.is_empty() {
            return Rc::default();
        }
        let key = (spec.name.as_str(), self.markers.root(spec, folder).folder);
        let find = |(_, root): &(_, PathBuf)| Rc::new(Usage::of(spec, root, &self.site.workspace));
        Rc::clone(self.usages.entry(key).or_insert_with_key(find))
    }

    pub(super) fn is_usable(&mut self, spec: &'a Spec, folder: &Path) -> bool {
        let root = self.markers.root(spec, folder).folder;
        *self.usable.entry((&spec.name, root)).or_insert_with_key(|(_, root)| {
            !Candidates::find(spec, self.site, root).programs.is_empty()
        })
    }
}
