//! The manual's page, as a reader would run it.

use crate::manual::{read, run_in_a_playground};

#[test]
fn each_story_on_the_page_ends_with_the_data() {
    let page = read("docs/undoing.md");
    let printed = run_in_a_playground(&page);
    assert_eq!(printed.matches("still here").count(), page.matches("# still here").count(), "{printed}");
}
