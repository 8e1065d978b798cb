//! Calls that make no sense fail to compile, in plain words. The files are in `tests/refused`.

use atomscope_testkit::refused;

#[test]
fn an_order_that_an_operation_cannot_have() {
    refused::check("orders", &["atomscope"]);
}

#[test]
fn an_operation_that_a_type_does_not_have() {
    refused::check("types", &["atomscope"]);
}

#[test]
fn a_wrong_size_or_alignment() {
    refused::check("layouts", &["atomscope"]);
}

#[test]
fn what_would_be_unsound() {
    refused::check("soundness", &["atomscope"]);
}
