//! The one place that asks which vector instructions the processor has.
//!
//! The answer is found on first use and kept. The environment variable `REGWEAVE_SIMD` can lower it. Matrix products
//! come from faer, which makes its own choice.

use std::fmt;
use std::sync::LazyLock;

#[cfg(target_arch = "aarch64")]
use pulp::aarch64::Neon;
#[cfg(target_arch = "x86_64")]
use pulp::x86::{V3, V4};
use pulp::{Simd, WithSimd};

use crate::error::{Error, Result, examples};

/// The environment variable that names the highest level to use.
const VARIABLE: &str = "REGWEAVE_SIMD";

/// A set of vector instructions, from the narrowest to the widest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Level {
    /// Only the instructions that the whole program was compiled for.
    Scalar,
    /// 128 bits, which every 64-bit Arm processor has.
    Neon,
    /// 256 bits.
    Avx2,
    /// 512 bits.
    Avx512,
}

impl fmt::Display for Level {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Scalar => "scalar",
            Self::Neon => "neon",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        })
    }
}

/// The vector instructions in use: the widest that the processor has and the environment variable `REGWEAVE_SIMD`
/// (`scalar`, `avx2` or `avx512`) allows. The variable is read once.
///
/// An unknown word in the variable is an [`Error::Usage`]. The kernels cannot fail and ignore such a word, so a program
/// should call this when it starts.
pub fn level() -> Result<Level> {
    LIMIT.clone()?;
    Ok(tokens().level())
}

/// The highest level that the variable allows.
static LIMIT: LazyLock<Result<Level>> =
    LazyLock::new(|| parse_limit(&std::env::var_os(VARIABLE).unwrap_or_default().to_string_lossy()));

static CHOSEN: LazyLock<Tokens> = LazyLock::new(|| Tokens::up_to(LIMIT.clone().unwrap_or(Level::Avx512)));

/// An empty word sets no limit.
fn parse_limit(word: &str) -> Result<Level> {
    match word {
        "scalar" => Ok(Level::Scalar),
        "avx2" => Ok(Level::Avx2),
        "avx512" | "" => Ok(Level::Avx512),
        _ => Err(Error::Usage(format!(
            "the environment variable {VARIABLE} must be scalar, avx2 or avx512, not '{}'",
            examples([word])
        ))),
    }
}

#[cfg(target_arch = "x86_64")]
pulp::simd_type! {
    /// AVX-512 with the vector population count, which pulp's own levels leave out.
    struct Popcount512 {
        popcnt: "popcnt", avx: "avx", avx2: "avx2", bmi1: "bmi1", bmi2: "bmi2", fma: "fma", lzcnt: "lzcnt",
        avx512f: "avx512f", avx512bw: "avx512bw", avx512dq: "avx512dq", avx512vl: "avx512vl",
        avx512vpopcntdq: "avx512vpopcntdq",
    }
}

/// The instructions that may be used. Each of pulp's tokens is a proof that the processor has them.
#[derive(Clone, Copy)]
struct Tokens {
    #[cfg(target_arch = "x86_64")]
    avx2: Option<V3>,
    #[cfg(target_arch = "x86_64")]
    avx512: Option<V4>,
    /// The first processors with AVX-512 lack this. Plain loops use AVX2 there.
    #[cfg(target_arch = "x86_64")]
    popcount512: Option<Popcount512>,
    #[cfg(target_arch = "aarch64")]
    neon: Option<Neon>,
}

impl Tokens {
    /// All that the processor has, up to `limit`.
    fn up_to(limit: Level) -> Self {
        Self {
            #[cfg(target_arch = "x86_64")]
            avx2: V3::try_new().filter(|_| limit >= Level::Avx2),
            #[cfg(target_arch = "x86_64")]
            avx512: V4::try_new().filter(|_| limit >= Level::Avx512),
            #[cfg(target_arch = "x86_64")]
            popcount512: Popcount512::try_new().filter(|_| limit >= Level::Avx512),
            #[cfg(target_arch = "aarch64")]
            neon: Neon::try_new().filter(|_| limit >= Level::Neon),
        }
    }

    fn level(self) -> Level {
        #[cfg(target_arch = "x86_64")]
        if self.avx512.is_some() {
            return Level::Avx512;
        } else if self.avx2.is_some() {
            return Level::Avx2;
        }
        #[cfg(target_arch = "aarch64")]
        if self.neon.is_some() {
            return Level::Neon;
        }
        Level::Scalar
    }
}

#[inline(always)]
fn tokens() -> &'static Tokens {
    #[cfg(test)]
    if let Some(forced) = FORCED.get() {
        return forced;
    }
    &CHOSEN
}

/// Runs the plain loops of `kernel`, compiled for the level in use. On Arm all code is compiled for NEON.
#[inline(always)]
pub(crate) fn dispatch<T>(kernel: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    {
        let tokens = tokens();
        if let Some(token) = tokens.popcount512 {
            return token.vectorize(kernel);
        }
        if let Some(token) = tokens.avx2 {
            return token.vectorize(kernel);
        }
    }
    kernel()
}

/// Evaluates an expression under [`dispatch`]. It becomes the body of a closure, so `return` in it leaves only the macro.
macro_rules! vectorised {
    ($($kernel:tt)*) => {
        $crate::simd::dispatch(#[inline(always)] || { $($kernel)* })
    };
}
pub(crate) use vectorised;

/// Runs `kernel` with the vectors of the level in use.
#[inline(always)]
pub(crate) fn with_vectors<Kernel: WithSimd>(kernel: Kernel) -> Kernel::Output {
    let tokens = tokens();
    #[cfg(target_arch = "x86_64")]
    if let Some(token) = tokens.avx512 {
        return Simd::vectorize(token, kernel);
    } else if let Some(token) = tokens.avx2 {
        return Simd::vectorize(token, kernel);
    }
    #[cfg(target_arch = "aarch64")]
    if let Some(token) = tokens.neon {
        return Simd::vectorize(token, kernel);
    }
    Simd::vectorize(pulp::Scalar::new(), kernel)
}

/// The token for AVX2's instructions, if the level in use includes them.
#[cfg(target_arch = "x86_64")]
pub(crate) fn avx2() -> Option<V3> {
    tokens().avx2
}

#[cfg(test)]
thread_local! {
    /// Overrides the choice on the workers of [`at_every_level`].
    static FORCED: std::cell::Cell<Option<&'static Tokens>> = const { std::cell::Cell::new(None) };
}

/// Runs `test` at each level that the processor has, the scalar one first, whatever the variable says. Each level has
/// a thread pool of its own, so it holds in parallel code too, and tests that run beside this one are not affected.
#[cfg(test)]
pub(crate) fn at_every_level<T: Send>(test: impl Fn() -> T + Sync) -> Vec<(Level, T)> {
    const LEVELS: [Level; 4] = [Level::Scalar, Level::Neon, Level::Avx2, Level::Avx512];
    static TOKENS: LazyLock<[Tokens; 4]> = LazyLock::new(|| LEVELS.map(Tokens::up_to));

    let mut results = Vec::new();
    for (level, tokens) in LEVELS.into_iter().zip(&*TOKENS) {
        if tokens.level() == level {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(2)
                // A failed assertion then names the level.
                .thread_name(move |_| level.to_string())
                .start_handler(move |_| FORCED.set(Some(tokens)))
                .build()
                .unwrap();
            results.push((level, pool.install(&test)));
        }
    }
    results
}

/// Asserts that `compute` gives at every level exactly what it gives at the scalar one.
#[cfg(test)]
#[track_caller]
pub(crate) fn assert_same_at_every_level<T: PartialEq + Send>(what: &str, compute: impl Fn() -> T + Sync) {
    let results = at_every_level(compute);
    let (_, scalar) = &results[0];
    for (level, result) in &results[1..] {
        assert!(result == scalar, "{what} differs between scalar and {level}");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_word_is_refused() {
        assert_eq!(parse_limit("").unwrap(), Level::Avx512);
        for level in [Level::Scalar, Level::Avx2, Level::Avx512] {
            assert_eq!(parse_limit(&level.to_string()).unwrap(), level);
        }
        assert!(matches!(parse_limit("sse"), Err(Error::Usage(text)) if text.contains("not 'sse'")));
    }

    #[test]
    fn a_forced_level_holds_on_every_worker() {
        let results = at_every_level(|| rayon::broadcast(|_| tokens().level()));
        for (level, on_workers) in &results {
            assert_eq!(on_workers, &[*level; 2]);
        }
        assert_eq!(results[0].0, Level::Scalar);
        assert_eq!(results[results.len() - 1].0, Tokens::up_to(Level::Avx512).level());
    }
}
