//! How the cache keeps an object: as compressed JSON. The objects of one kind differ in little but their names and ids, so
//! each is compressed against a sample of its kind, to about a quarter of its size.

use std::{collections::HashMap, sync::Arc};

use lz4_flex::block::{compress_prepend_size_with_dict, decompress_size_prepended_with_dict};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::ownership::without_our_hold_on_spec;
use crate::cluster::Collection;

/// Each compression reads the whole sample.
const LONGEST_SAMPLE: usize = 8 << 10;

/// A kind's sample is its longest object so far, which has the most fields in common with the others.
#[derive(Default)]
pub struct Packer(Mutex<HashMap<Collection, Arc<Vec<u8>>>>);

#[derive(Clone)]
pub struct Packed {
    sample: Arc<Vec<u8>>,
    bytes: Arc<[u8]>,
}

impl Packer {
    /// `managedFields` is large, and is kept only while we have something to take out of it.
    pub fn pack(&self, collection: Collection, mut object: Value) -> Packed {
        if without_our_hold_on_spec(&object).is_none()
            && let Some(metadata) = object["metadata"].as_object_mut()
        {
            metadata.remove("managedFields");
        }
        let json = object.to_string().into_bytes();
        let sample = self.sample_for(collection, &json);
        Packed { bytes: compress_prepend_size_with_dict(&json, &sample).into(), sample }
    }

    fn sample_for(&self, collection: Collection, json: &[u8]) -> Arc<Vec<u8>> {
        let mut samples = self.0.lock();
        let sample = samples.entry(collection).or_default();
        if sample.len() < json.len() && json.len() <= LONGEST_SAMPLE {
            *sample = json.to_vec().into();
        }
        sample.clone()
    }
}

impl Packed {
    /// `None` if the object does not fit the type.
    pub fn unpack_as<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_slice(&decompress_size_prepended_with_dict(&self.bytes, &self.sample).ok()?).ok()
    }

    pub fn unpack(&self) -> Value {
        self.unpack_as().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_object_comes_back_whole_whatever_has_been_packed_since() {
        let (packer, mut random) = (Packer::default(), fastrand::Rng::with_seed(1));
        let objects = [0, 3000, 10, 5000, 200_000, 1, 6000].map(|length| {
            let text: String = (0..length).map(|_| random.char('a'..='é')).collect();
            json!({"metadata": {"name": length.to_string()}, "spec": text})
        });
        let packed = objects.clone().map(|object| packer.pack(Collection::Secret, object));
        assert_eq!(packed.map(|it| it.unpack()), objects);
    }
}
