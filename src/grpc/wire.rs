//! As much of protobuf's wire format as a `Struct` needs.

pub const VARINT: u8 = 0;
pub const FIXED_64: u8 = 1;
pub const DELIMITED: u8 = 2;
const FIXED_32: u8 = 5;

pub struct Malformed;

/// What starts a field whose number is below 16.
pub const fn key(number: u8, wire_type: u8) -> u8 {
    number << 3 | wire_type
}

/// The key and the content of each field. It ends at the first error.
pub fn fields(mut message: &[u8]) -> impl Iterator<Item = Result<(u8, &[u8]), Malformed>> {
    std::iter::from_fn(move || {
        (!message.is_empty()).then(|| take_field(&mut message).inspect_err(|_| message = &[]))
    })
}

/// The contents of the fields with one key.
pub fn repeated(message: &[u8], key: u8) -> impl Iterator<Item = Result<&[u8], Malformed>> {
    fields(message).filter_map(move |field| field.map(|(other, it)| (other == key).then_some(it)).transpose())
}

pub fn text(content: &[u8]) -> Result<&str, Malformed> {
    str::from_utf8(content).map_err(|_| Malformed)
}

/// Appends a field with whatever `write` appends as its content.
pub fn delimit(key: u8, out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    out.push(key);
    let start = out.len();
    write(out);
    let length = out.len() - start;
    prost::encode_length_delimiter(length, out).expect("a Vec grows");
    out[start..].rotate_right(prost::length_delimiter_len(length));
}

/// A key of more than one byte comes out with its top bit set, and so matches none that [`key`] makes.
fn take_field<'a>(rest: &mut &'a [u8]) -> Result<(u8, &'a [u8]), Malformed> {
    let key = *rest.first().ok_or(Malformed)?;
    take_varint(rest)?;
    let length = match key & 7 {
        VARINT => rest.iter().position(|byte| *byte < 0x80).ok_or(Malformed)? + 1,
        FIXED_64 => 8,
        DELIMITED => take_varint(rest)?,
        FIXED_32 => 4,
        _ => return Err(Malformed),
    };
    Ok((key, rest.split_off(..length).ok_or(Malformed)?))
}

fn take_varint(rest: &mut &[u8]) -> Result<usize, Malformed> {
    prost::decode_length_delimiter(rest).map_err(|_| Malformed)
}
