//! What Kubernetes takes as a name.

fn is_label(text: &str) -> bool {
    !text.is_empty()
        && text.trim_matches('-') == text
        && text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
}

pub fn is_namespace(text: &str) -> bool {
    text.len() <= 63 && is_label(text)
}

pub fn is_object_name(text: &str) -> bool {
    text.split('.').all(is_label)
}
