//! One register of floats, and one of comparison results.

use std::ops::{Add, AddAssign, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use pulp::Simd;

use super::Element;

/// As many `T` as fit one register of the instruction set `S`. Operations act lane by lane.
#[derive(Clone, Copy)]
pub struct Vector<S: Simd, T: Element> {
    pub(super) simd: S,
    pub(super) register: T::Register<S>,
}

/// The lane-by-lane result of comparing two [`Vector`]s.
#[derive(Clone, Copy)]
pub struct Mask<S: Simd, T: Element> {
    simd: S,
    flags: T::Flags<S>,
}

/// The lanes of a vector of `f64`, for code inside [`dispatch!`](crate::dispatch) that cannot name `S`.
#[inline(always)]
pub fn lanes<S: Simd>(_simd: S) -> usize {
    Vector::<S, f64>::LANES
}

impl<S: Simd, T: Element> Vector<S, T> {
    /// The number of lanes: a power of two, at most 16.
    pub const LANES: usize = size_of::<T::Register<S>>() / size_of::<T>();

    #[inline(always)]
    pub(super) fn with(self, register: T::Register<S>) -> Self {
        Self { simd: self.simd, register }
    }

    /// `value` in every lane.
    #[inline(always)]
    pub fn splat(simd: S, value: T) -> Self {
        Self { simd, register: T::splat(simd, value.into()) }
    }

    /// Zero in every lane.
    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self::splat(simd, T::ZERO)
    }

    /// A vector of the same type with `value` in every lane.
    #[inline(always)]
    pub fn constant(self, value: f64) -> Self {
        Self::splat(self.simd, T::from_f64(value))
    }

    /// 0, 1, 2 and so on.
    #[inline(always)]
    pub fn lane_numbers(simd: S) -> Self {
        let mut numbers = Self::zero(simd);
        for (number, lane) in numbers.lanes_mut().iter_mut().enumerate() {
            *lane = T::from_f64(number as f64);
        }
        numbers
    }

    /// The first [`LANES`](Self::LANES) values, which must exist.
    #[inline(always)]
    pub fn load(simd: S, values: &[T]) -> Self {
        let bytes = bytemuck::cast_slice(&values[..Self::LANES]);
        Self { simd, register: bytemuck::pod_read_unaligned(bytes) }
    }

    /// As many values as there are, up to a full vector, and then zeros.
    #[inline(always)]
    pub fn load_partial(simd: S, values: &[T]) -> Self {
        if values.len() >= Self::LANES {
            return Self::load(simd, values);
        }
        #[cfg(target_arch = "x86_64")]
        if let Some(register) = super::avx512::load(simd, values) {
            return Self { simd, register };
        }
        Self { simd, register: T::load_partial(simd, values) }
    }

    /// Writes the first [`LANES`](Self::LANES) values, which must exist.
    #[inline(always)]
    pub fn store(self, values: &mut [T]) {
        values[..Self::LANES].copy_from_slice(self.lanes());
    }

    /// Writes as many lanes as there is room for.
    #[inline(always)]
    pub fn store_partial(self, values: &mut [T]) {
        if values.len() >= Self::LANES {
            return self.store(values);
        }
        #[cfg(target_arch = "x86_64")]
        if super::avx512::store(self.simd, values, self.register) {
            return;
        }
        T::store_partial(self.simd, values, self.register);
    }

    /// Adds itself to the first [`LANES`](Self::LANES) values.
    #[inline(always)]
    pub fn add_to(self, values: &mut [T]) {
        (Self::load(self.simd, values) + self).store(values);
    }

    /// The lanes as a slice.
    #[inline(always)]
    pub fn lanes(&self) -> &[T] {
        bytemuck::cast_slice(std::slice::from_ref(&self.register))
    }

    /// The lanes as a mutable slice.
    #[inline(always)]
    pub fn lanes_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(std::slice::from_mut(&mut self.register))
    }

    /// `self * factor + addend`, fused where the machine can.
    #[inline(always)]
    pub fn mul_add(self, factor: Self, addend: Self) -> Self {
        self.with(T::multiply_add(self.simd, self.register, factor.register, addend.register))
    }

    /// `self * factor + addend` with one rounding, even where that must be emulated.
    #[inline(always)]
    pub fn fused_mul_add(self, factor: Self, addend: Self) -> Self {
        self.with(T::fused_multiply_add(self.simd, self.register, factor.register, addend.register))
    }

    /// The smaller of each pair; either of them if one is NaN.
    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        self.with(T::lesser(self.simd, self.register, other.register))
    }

    /// The larger of each pair; either of them if one is NaN.
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        self.with(T::greater(self.simd, self.register, other.register))
    }

    /// Absolute values.
    #[inline(always)]
    pub fn abs(self) -> Self {
        self.with(T::magnitude(self.simd, self.register))
    }

    /// Square roots.
    #[inline(always)]
    pub fn sqrt(self) -> Self {
        self.with(T::root(self.simd, self.register))
    }

    /// Where `self < other`.
    #[inline(always)]
    pub fn lt(self, other: Self) -> Mask<S, T> {
        Mask { simd: self.simd, flags: T::is_less(self.simd, self.register, other.register) }
    }

    /// Where `self <= other`.
    #[inline(always)]
    pub fn le(self, other: Self) -> Mask<S, T> {
        Mask { simd: self.simd, flags: T::is_at_most(self.simd, self.register, other.register) }
    }

    /// Where `self == other`.
    #[inline(always)]
    pub fn equals(self, other: Self) -> Mask<S, T> {
        Mask { simd: self.simd, flags: T::is_equal(self.simd, self.register, other.register) }
    }

    /// The sum of the lanes.
    #[inline(always)]
    pub fn sum(self) -> T {
        T::total(self.simd, self.register).into()
    }

    /// The smallest lane.
    #[inline(always)]
    pub fn least(self) -> T {
        T::least(self.simd, self.register).into()
    }

    /// The largest lane.
    #[inline(always)]
    pub fn greatest(self) -> T {
        T::greatest(self.simd, self.register).into()
    }
}

impl<S: Simd> Vector<S, f64> {
    /// As [`load_partial`](Self::load_partial), from values of either precision.
    #[inline(always)]
    pub fn load_widened<U: Element>(simd: S, values: &[U]) -> Self {
        #[inline(always)]
        fn widen<S: Simd, U: Element>(simd: S, values: &[U]) -> Vector<S, f64> {
            let mut wide = Vector::zero(simd);
            for lane in 0..Vector::<S, f64>::LANES {
                wide.lanes_mut()[lane] = values[lane].to_f64();
            }
            wide
        }
        match values.get(..Self::LANES) {
            Some(whole) => widen(simd, whole),
            None => widen(simd, Vector::load_partial(simd, values).lanes()),
        }
    }

    /// As [`store_partial`](Self::store_partial), to values of either precision.
    #[inline(always)]
    pub fn store_narrowed<U: Element>(self, values: &mut [U]) {
        let mut narrow = Vector::<S, U>::zero(self.simd);
        for lane in 0..Self::LANES {
            narrow.lanes_mut()[lane] = U::from_f64(self.lanes()[lane]);
        }
        match values.get_mut(..Self::LANES) {
            Some(whole) => whole.copy_from_slice(&narrow.lanes()[..Self::LANES]),
            None => narrow.store_partial(values),
        }
    }
}

impl<S: Simd, T: Element> Mask<S, T> {
    /// `yes` where the mask holds, and `no` elsewhere.
    #[inline(always)]
    pub fn select(self, yes: Vector<S, T>, no: Vector<S, T>) -> Vector<S, T> {
        yes.with(T::select(self.simd, self.flags, yes.register, no.register))
    }

    /// Bit i is set where the mask holds in lane i.
    #[inline(always)]
    pub fn bits(self) -> u32 {
        let bytes = bytemuck::bytes_of(&self.flags);
        let mut bits = 0;
        // AVX-512 and scalar masks have a bit for each lane; the others fill the whole lane.
        if bytes.len() < size_of::<T>() {
            for (index, &byte) in bytes.iter().enumerate() {
                bits |= u32::from(byte) << (8 * index);
            }
        } else {
            for (index, lane) in bytes.chunks_exact(size_of::<T>()).enumerate() {
                let lane: u64 = bytemuck::pod_read_unaligned::<T::Bits>(lane).into();
                bits |= ((lane >> (8 * size_of::<T>() - 1)) as u32) << index;
            }
        }
        bits
    }

    /// Whether the mask holds in any lane.
    #[inline(always)]
    pub fn any(self) -> bool {
        self.bits() != 0
    }
}

macro_rules! operators {
    ($($type:ident.$field:ident: $trait:ident::$method:ident($($other:ident)?) = $raw:ident;)*) => {$(
        impl<S: Simd, T: Element> $trait for $type<S, T> {
            type Output = Self;

            #[inline(always)]
            fn $method(self $(, $other: Self)?) -> Self {
                Self { simd: self.simd, $field: T::$raw(self.simd, self.$field $(, $other.$field)?) }
            }
        }
    )*};
}

operators! {
    Vector.register: Add::add(other) = plus;
    Vector.register: Sub::sub(other) = minus;
    Vector.register: Mul::mul(other) = times;
    Vector.register: Div::div(other) = over;
    Mask.flags: BitAnd::bitand(other) = both;
    Mask.flags: BitOr::bitor(other) = either;
    Mask.flags: Not::not() = invert;
}

impl<S: Simd, T: Element> Neg for Vector<S, T> {
    type Output = Self;

    /// pulp's own negation is not always inlined, and then loses the wider instructions.
    #[inline(always)]
    fn neg(self) -> Self {
        self * self.constant(-1.0)
    }
}

impl<S: Simd, T: Element> AddAssign for Vector<S, T> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}
