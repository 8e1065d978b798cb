//! Declares the zero-sized types that name an order, a scope, a space or an operation.

/// Declares a sealed trait and its zero-sized markers, each tied to its namesake in `enums`.
macro_rules! markers {
    ($(#[$trait_doc:meta])* $trait:ident: $($(#[$doc:meta])* $marker:ident,)*) => {
        mod sealed {
            pub trait Sealed {
                const KIND: $crate::enums::$trait;
            }
        }

        $(#[$trait_doc])*
        pub trait $trait:
            sealed::Sealed + Copy + Default + core::fmt::Debug + Send + Sync + 'static
        {
        }

        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
            pub struct $marker;

            impl sealed::Sealed for $marker {
                const KIND: $crate::enums::$trait = $crate::enums::$trait::$marker;
            }

            #[diagnostic::do_not_recommend]
            impl $trait for $marker {}
        )*
    };
}
pub(crate) use markers;
