//! What must not compile. The cases are in `tests/refused`.

fn check(name: &str) {
    atomscope_testkit::refused::check(name, &["atomscope_kernel"]);
}

#[test]
fn a_signature_that_cannot_be_a_kernels_is_explained() {
    check("signatures");
}

#[test]
fn wrong_or_aliased_arguments_do_not_compile() {
    check("arguments");
}

#[test]
fn nothing_outlives_a_launch_or_leaves_its_block() {
    check("escapes");
}

#[test]
fn two_kernels_cannot_share_an_entry_name() {
    check("names");
}

#[test]
fn a_missing_module_names_the_remedy() {
    check("no_module");
}

#[test]
fn only_a_cfg_that_the_user_wrote_needs_a_build_script() {
    check("no_build_script");
}

#[test]
fn a_block_that_no_device_takes_does_not_compile() {
    check("blocks");
}

#[test]
fn only_sound_structs_and_views_are_written_through() {
    check("cells");
}
