//! Which checkers a file gets, and at which roots.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::locate::Candidates;
use super::roots::{MarkerCache, Root};
use super::site::Site;
use crate::checkers::catalog::Catalog;
use crate::checkers::spec::Spec;

/// Results are cached, so make a new router after files may have changed.
pub(crate) struct Router<'a> {
    catalog: &'a Catalog,
    site: &'a Site,
    markers: MarkerCache<'a>,
    routes: HashMap<(&'a str, PathBuf), Option<Rc<Route<'a>>>>,
    usable: HashMap<(&'a str, PathBuf), bool>,
}

/// How one checker comes to check a folder's files.
pub(crate) struct Route<'a> {
    pub(crate) root: Root,
    pub(crate) reason: Reason<'a>,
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
        Self { catalog, site, markers, routes: HashMap::new(), usable: HashMap::new() }
    }

    /// `None` if the file is another checker's, or its project does not use this one.
    pub(crate) fn route(&mut self, spec: &'a Spec, file: &Path) -> Option<Rc<Route<'a>>> {
        let folder = file.parent().unwrap_or(file);
        let key = (spec.name.as_str(), folder.to_owned());
        if let Some(known) = self.routes.get(&key) {
            return known.clone();
        }
        let reason = self.choose(spec, folder).filter(|(chosen, _)| chosen.name == spec.name);
        let route = reason
            .map(|(_, reason)| Rc::new(Route { root: self.markers.root(spec, folder), reason }));
        self.routes.insert(key, route.clone());
        route
    }

    /// The checker that has the role of `spec` in a folder.
    fn choose(&mut self, spec: &Spec, folder: &Path) -> Option<(&'a Arc<Spec>, Reason<'a>)> {
        let specs = self.catalog.specs();
        let rivals: Vec<_> = specs.iter().filter(|other| other.shares_role_with(spec)).collect();
        let (wanted, reason) = self.wanted(&rivals, folder)?;
        if rivals.len() == 1 || self.is_usable(wanted, folder) {
            return Some((wanted, reason));
        }
        // The default comes last, and is the best stand-in.
        Some(match rivals.into_iter().rev().find(|rival| self.is_usable(rival, folder)) {
            Some(stand_in) => (stand_in, Reason::InsteadOf(wanted, Box::new(reason))),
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
        let marked = rivals.iter().filter_map(|&rival| {
            Some((rival, self.markers.nearest(rival.configured_by.as_ref()?, folder)?))
        });
        // The checker with the nearest marker wins, and of equally near ones the first.
        let configured = marked.rev().max_by_key(|(_, matched)| matched.folder.as_os_str().len());
        let default = || rivals.iter().find(|rival| !rival.only_if_configured);
        match configured {
            Some((rival, matched)) => Some((rival, Reason::Configured(matched.file.clone()))),
            None => Some((default()?, Reason::Default)),
        }
    }

    fn is_usable(&mut self, spec: &'a Spec, folder: &Path) -> bool {
        let root = self.markers.root(spec, folder).folder;
        *self.usable.entry((&spec.name, root)).or_insert_with_key(|(_, root)| {
            !Candidates::find(spec, self.site, root).programs.is_empty()
        })
    }
}
