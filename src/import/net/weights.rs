//! A model's weights as a safetensors file, which is where the spec finds them.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use safetensors::Dtype;
use safetensors::tensor::TensorView;
use xxhash_rust::xxh3::Xxh3;

use super::Constant;
use crate::tensor::DType;

const KEPT_UNUSED: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(Clone, Debug)]
pub enum WeightsFile {
    /// This file, which lies in the spec's folder.
    Beside(PathBuf),
    /// A file in this folder, named by its contents.
    Cached(PathBuf),
}

fn stored_type(dtype: DType) -> Result<Dtype, String> {
    let code = dtype.name().to_uppercase().replace("F8", "F8_");
    serde_json::from_value(code.into())
        .map_err(|_| format!("safetensors cannot hold {dtype} weights"))
}

/// Gives the path as the spec is to name it.
pub fn save(weights: &[(&str, &Constant, &[u8])], file: &WeightsFile) -> Result<String, String> {
    let (path, named) = match file {
        WeightsFile::Beside(path) => {
            (path.clone(), PathBuf::from(path.file_name().unwrap_or_default()))
        }
        WeightsFile::Cached(folder) => {
            let mut hash = Xxh3::new();
            for (name, constant, bytes) in weights {
                hash.update(format!("{name:?} {} {:?}", constant.dtype, constant.shape).as_bytes());
                hash.update(bytes);
            }
            let path = folder.join(format!("{:016x}.safetensors", hash.digest()));
            let path = std::path::absolute(&path).unwrap_or(path);
            remove_unused(folder);
            (path.clone(), path)
        }
    };
    let mut views = Vec::new();
    for (name, constant, bytes) in weights {
        let view = TensorView::new(stored_type(constant.dtype)?, constant.shape.clone(), bytes);
        views.push((*name, view.map_err(|error| error.to_string())?));
    }
    // Written aside and then renamed, so that another run never reads half of it.
    let write = || -> Result<(), Box<dyn std::error::Error>> {
        let folder = path.parent().unwrap_or(Path::new(""));
        if matches!(file, WeightsFile::Cached(_)) {
            std::fs::create_dir_all(folder)?;
        }
        // Temporary files are private, but whoever may read the spec must be able to read these.
        let create = |path: &Path| std::fs::File::create_new(path);
        let aside = tempfile::Builder::new().make_in(folder.join("."), create)?.into_temp_path();
        let usual = aside.metadata()?.permissions();
        safetensors::serialize_to_file(views, None, &aside)?;
        std::fs::set_permissions(&aside, usual)?;
        Ok(aside.persist(&path)?)
    };
    write().map_err(|error| format!("cannot write the weights to {}: {error}", path.display()))?;
    Ok(named.to_string_lossy().into())
}

/// Each import writes its file anew, so a file's age is the time since its last use.
fn remove_unused(folder: &Path) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let modified = entry.metadata().and_then(|metadata| metadata.modified());
        if modified.is_ok_and(|time| time + KEPT_UNUSED < SystemTime::now()) {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}
