//! Checks one operation in every spelling.

/// Asserts that `$op` turns `$old` into `$new`: in its three forms, as a method and as a function,
/// at `Thread` scope, in `Shared` space and under a lock. `$same` compares two values.
macro_rules! assert_forms {
    ($same:expr, $op:ident($($operand:expr)?), $old:expr, $new:expr) => {paste::paste! {{
        use atomscope::prelude::*;
        let (old, new) = ($old, $new);
        let cells = [(); 6].map(|()| Atomic::new(old));
        let locked = [(); 2].map(|()| Locked::new(old));
        // SAFETY: the cells are aligned, and only this thread uses them.
        let (olds, news) = unsafe {
            let shared = Atomic::<_, Shared>::from_ptr(cells[0].as_ptr());
            cells[1].$op($($operand,)? Release, Cluster);
            [<atomic_ $op>](cells[2].as_ptr(), $($operand,)? Relaxed, Thread);
            (
                [
                    shared.[<fetch_ $op>]($($operand,)? Acquire, Block),
                    [<atomic_fetch_ $op>](cells[3].as_ptr(), $($operand,)? SeqCst, System),
                    locked[0].[<fetch_ $op>]($($operand,)? Relaxed, Device),
                ],
                [
                    cells[4].[<$op _fetch>]($($operand,)? AcqRel, Device),
                    [<atomic_ $op _fetch>](cells[5].as_ptr(), $($operand,)? Relaxed, Block),
                    locked[1].[<$op _fetch>]($($operand,)? SeqCst, Thread),
                ],
            )
        };
        let stored = (cells.map(Atomic::into_inner), locked.map(Locked::into_inner));
        assert!(
            olds.iter().all(|&x| $same(x, old))
                && news.iter().chain(&stored.0).chain(&stored.1).all(|&x| $same(x, new)),
            "{} on {old:?} with {:?} should give {new:?}: {olds:?}, {news:?}, {stored:?}",
            stringify!($op),
            ($($operand,)?),
        );
    }}};
}
