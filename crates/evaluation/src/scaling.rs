//! Exact scaling, which keeps squares and products within the range of floats.

const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
/// What a float's stored exponent is for 1.0.
const EXPONENT_BIAS: u64 = 1023;

/// The power of two that brings a magnitude to between 1 and 2, or as near as a normal float can.
pub(crate) fn reciprocal_power_of_two(magnitude: f64) -> f64 {
    let exponent = (magnitude.abs().to_bits() >> FRACTION_BITS).clamp(1, 2 * EXPONENT_BIAS - 1);
    f64::from_bits((2 * EXPONENT_BIAS - exponent) << FRACTION_BITS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_a_normal_float_even_at_the_ends_of_the_range() {
        assert_eq!(reciprocal_power_of_two(-12.0), 0.125);
        assert!(reciprocal_power_of_two(0.0).is_normal());
        assert!(reciprocal_power_of_two(f64::INFINITY).is_normal());
    }
}
