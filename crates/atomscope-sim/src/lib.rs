//! A PTX parser, interpreter and checker.
