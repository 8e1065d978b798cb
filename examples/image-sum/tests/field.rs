//! Sums of images, against a sequential loop.

use atomscope_kernel::Executor;
use atomscope_testkit::on_executors;
use example_image_sum::Field;

#[on_executors]
fn one_image_and_all_images_sum(exec: &Executor) {
    for (len, layers, images) in [(0, 2, 2), (1, 1, 1), (1806, 6, 3), (700, 100, 100)] {
        // Small whole numbers, whose float sum is exact in any order.
        let values = Vec::from_iter((0..len).map(|at| (at * 7 % 13) as f32));
        let each = len / images;
        let sum = |image| values[image * each..][..each].iter().sum::<f32>();
        let field = Field::new(exec, &values, layers, images).unwrap();
        assert_eq!(field.sums().unwrap(), Vec::from_iter((0..images).map(sum)));
        for image in [0, images / 2, images - 1] {
            assert_eq!(field.sum(image).unwrap(), sum(image));
        }
    }
}

#[test]
fn sizes_that_do_not_divide_are_errors() {
    let field = |layers, images| Field::new(&Executor::host(), &[0.0; 12], layers, images);
    let message = |layers, images| field(layers, images).unwrap_err().to_string();
    assert_eq!(message(5, 1), "12 values do not make 5 equal layers");
    assert_eq!(message(0, 1), "12 values do not make 0 equal layers");
    assert_eq!(message(6, 4), "6 layers do not make 4 equal images");
    assert_eq!(message(6, 0), "6 layers do not make 0 equal images");
    let error = field(6, 3).unwrap().sum(3).unwrap_err();
    assert_eq!(error.to_string(), "there is no image 3: the last is 2");
}
