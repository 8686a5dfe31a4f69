//! Estimators from a config file.

/// Implements `Deserialize` for an estimator through its builder, so that a file names each setting
/// as the code does. The arguments of `new` are required, and an unknown name is an error. A value
/// is read as the given type, and converted with `into`. The `lists` are settings that take `&[f64]`.
///
/// ```text
/// configurable!(Ridge::new(lambda: f64), intercept: bool);
/// configurable!(RidgePath::new(), intercept: bool; lists: lambdas);
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! configurable {
    (
        $estimator:ident::$new:ident($($argument:ident: $argument_type:ty),*)
        $(, $setting:ident: $setting_type:ty)* $(,)?
        $(; lists: $($list:ident),+)?
    ) => {
        impl<'de> serde::Deserialize<'de> for $estimator {
            fn deserialize<D: serde::Deserializer<'de>>(
                deserializer: D,
            ) -> ::std::result::Result<Self, D::Error> {
                #[derive(serde::Deserialize)]
                #[serde(deny_unknown_fields)]
                struct Settings {
                    $($argument: $argument_type,)*
                    $($setting: Option<$setting_type>,)*
                    $($($list: Option<Vec<f64>>,)+)?
                }

                let Settings { $($argument,)* $($setting,)* $($($list,)+)? } =
                    Settings::deserialize(deserializer)?;
                let estimator = Self::$new($($argument.into()),*);
                $(let estimator = match $setting {
                    Some(value) => estimator.$setting(value.into()),
                    None => estimator,
                };)*
                $($(let estimator = match $list {
                    Some(values) => estimator.$list(&values),
                    None => estimator,
                };)+)?
                Ok(estimator)
            }
        }
    };
}
