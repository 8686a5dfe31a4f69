//! The choice of instruction set.

use std::cell::Cell;
use std::sync::LazyLock;

use pulp::Arch;

/// An instruction set that this machine has.
///
/// The widest is used, unless the environment variable `STATLEARN_SIMD` holds the
/// [`name`](Level::name) of another.
#[derive(Debug, Clone, Copy)]
pub struct Level {
    name: &'static str,
    arch: Arch,
}

static DEFAULT: LazyLock<Level> = LazyLock::new(|| {
    let levels = Level::available();
    let wanted = std::env::var("STATLEARN_SIMD");
    *levels.iter().find(|level| wanted.as_deref() == Ok(level.name)).unwrap_or(&levels[0])
});

thread_local! {
    static FORCED: Cell<Option<Level>> = const { Cell::new(None) };
}

impl Level {
    /// Every level that this machine has, the widest first.
    pub fn available() -> Vec<Self> {
        let candidates = [
            #[cfg(any(target_arch = "x86_64", target_arch = "x86"))]
            ("avx512", pulp::x86::V4::try_new().map(Arch::V4)),
            #[cfg(any(target_arch = "x86_64", target_arch = "x86"))]
            ("avx2", pulp::x86::V3::try_new().map(Arch::V3)),
            #[cfg(target_arch = "aarch64")]
            ("neon", pulp::aarch64::Neon::try_new().map(Arch::Neon)),
            ("scalar", Some(Arch::Scalar)),
        ];
        candidates.into_iter().filter_map(|(name, arch)| Some(Self { name, arch: arch? })).collect()
    }

    /// The level that kernels use on this thread.
    #[inline]
    pub fn current() -> Self {
        FORCED.get().unwrap_or_else(|| *DEFAULT)
    }

    /// `"avx512"`, `"avx2"`, `"neon"` or `"scalar"`.
    pub fn name(self) -> &'static str {
        self.name
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn arch(self) -> Arch {
        self.arch
    }

    /// Runs `work` at this level, on one thread of its own. This is how tests reach every level.
    ///
    /// # Panics
    ///
    /// If a thread cannot be started.
    pub fn run<R: Send>(self, work: impl FnOnce() -> R + Send) -> R {
        let forced = move || {
            FORCED.set(Some(self));
            work()
        };
        #[cfg(feature = "rayon")]
        let result =
            rayon::ThreadPoolBuilder::new().num_threads(1).build().map(|p| p.install(forced));
        #[cfg(not(feature = "rayon"))]
        let result = std::thread::scope(|scope| scope.spawn(forced).join());
        result.expect("the thread should run")
    }
}
