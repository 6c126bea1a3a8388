//! Keeping a run's page and its TensorBoard curves up to date while it plays.

use sparring_eval::Metrics;
use sparring_run::{FolderError, Publisher, RunFolder, page_path, write_derived};

use crate::{Report, XAxis, tensorboard};

pub struct Reports;

impl Publisher for Reports {
    fn restart_curves(&self, folder: &RunFolder, kept: &[Metrics]) -> Result<(), FolderError> {
        tensorboard::restart(folder.path(), kept)
    }

    fn extend_curves(&self, folder: &RunFolder, metrics: &Metrics) -> Result<(), FolderError> {
        tensorboard::append(folder.path(), metrics)
    }

    fn refresh_page(&self, folder: &RunFolder) -> Result<(), FolderError> {
        let page = Report::read([folder])?.page(XAxis::Steps);
        write_derived(&page_path(folder.path()), page.as_bytes())
    }
}
