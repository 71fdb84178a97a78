//! Reads a model's weights from a safetensors file.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use half::{bf16, f16};
use ndarray::{Array, Dimension, IntoDimension};
use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};

use crate::error::Error;

/// The format's own limit on the size of its header.
const MAX_HEADER_BYTES: u64 = 100_000_000;

pub(crate) struct Weights {
    file: Mutex<File>,
    header: Metadata,
    /// Where the data starts in the file.
    start: u64,
}

impl Weights {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let open = || -> Result<Self, Error> {
            let mut file = File::open(path)?;
            let mut length = [0; 8];
            file.read_exact(&mut length)?;
            let length = u64::from_le_bytes(length).min(MAX_HEADER_BYTES);
            let mut header = Vec::new();
            (&file).take(length).read_to_end(&mut header)?;
            let header: Metadata = serde_json::from_slice(&header)?;
            let start = 8 + length;
            if file.metadata()?.len().saturating_sub(start) < header.data_len() as u64 {
                return Err("the file is incomplete".into());
            }
            Ok(Self { file: file.into(), header, start })
        };
        open().map_err(|cause| format!("{} cannot be read: {cause}", path.display()).into())
    }

    /// Reads a whole tensor, which must have this shape.
    pub fn tensor<D: Dimension>(&self, name: &str, shape: impl IntoDimension<Dim = D>) -> Result<Array<f32, D>, Error> {
        let shape = shape.into_dimension();
        let values = self.values(self.find(name, shape.slice())?, 0..shape.size())?;
        Ok(Array::from_shape_vec(shape, values)?)
    }

    /// Reads one row of a matrix, which must have this shape.
    pub fn row(&self, name: &str, [rows, width]: [usize; 2], row: usize) -> Result<Vec<f32>, Error> {
        if row >= rows {
            return Err(format!("its `{name}` has no row {row}").into());
        }
        self.values(self.find(name, &[rows, width])?, row * width..(row + 1) * width)
    }

    fn find(&self, name: &str, shape: &[usize]) -> Result<&TensorInfo, Error> {
        // A model that was saved with a task's head has its encoder under a prefix, and old models have other names for
        // the parameters of a normalisation.
        let old = || name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta");
        let named = |name: &str| self.header.info(name).or_else(|| self.header.info(&format!("bert.{name}")));
        match named(name).or_else(|| named(&old())) {
            Some(found) if found.shape == shape => Ok(found),
            Some(found) => Err(format!("its `{name}` has the shape {:?}, and not {shape:?}", found.shape).into()),
            None => Err(format!("its weights have no `{name}`").into()),
        }
    }

    fn values(&self, tensor: &TensorInfo, range: Range<usize>) -> Result<Vec<f32>, Error> {
        let size = tensor.dtype.bitsize() / 8;
        let mut bytes = vec![0; range.len() * size];
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.start + (tensor.data_offsets.0 + range.start * size) as u64))?;
        file.read_exact(&mut bytes)?;
        Ok(match tensor.dtype {
            Dtype::F32 => bytes.as_chunks().0.iter().map(|value| f32::from_le_bytes(*value)).collect(),
            Dtype::F16 => bytes.as_chunks().0.iter().map(|value| f16::from_le_bytes(*value).to_f32()).collect(),
            Dtype::BF16 => bytes.as_chunks().0.iter().map(|value| bf16::from_le_bytes(*value).to_f32()).collect(),
            other => return Err(format!("its weights are {other}, but only F32, F16 and BF16 can run locally").into()),
        })
    }
}
