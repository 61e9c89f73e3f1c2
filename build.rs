//! Compiles the protocols without `protoc`, and keeps their descriptors for reflection.

use std::{env, error::Error, fs, path::Path};

use prost::Message;
use prost_types::{FileDescriptorSet, field_descriptor_proto::Type};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let mut compiler = protox::Compiler::new(["proto"])?;
    compiler
        .include_imports(true)
        .include_source_info(true)
        .open_files(["stowage/v1/resource.proto", "apiextensions/fn/proto/v1/function.proto"])?;
    let descriptors = compiler.file_descriptor_set();
    fs::write(Path::new(&env::var("OUT_DIR")?).join("descriptors.bin"), descriptors.encode_to_vec())?;
    tonic_prost_build::configure()
        .btree_map(".")
        .codec_path("crate::grpc::codec::Codec")
        .compile_fds(with_structs_as_bytes(descriptors))?;
    Ok(())
}

/// The two are the same on the wire. `src/grpc/json.rs` reads the bytes, and only those that are needed.
fn with_structs_as_bytes(mut descriptors: FileDescriptorSet) -> FileDescriptorSet {
    let ours = descriptors.file.iter_mut().filter(|file| file.package() != "google.protobuf");
    for field in ours.flat_map(|file| &mut file.message_type).flat_map(|message| &mut message.field) {
        if matches!(field.type_name(), ".google.protobuf.Struct" | ".google.protobuf.Value") {
            field.set_type(Type::Bytes);
            (field.type_name, field.proto3_optional) = (None, Some(true));
        }
    }
    descriptors
}
