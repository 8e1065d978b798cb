fn main() {
    atomscope_build::build();
}
