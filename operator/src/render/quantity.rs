//! Kubernetes' quantities, exactly. Unlike in Spark's sizes, `m` is a thousandth and `G` is decimal.

use firesteel_scheduler::admission::quantity;
pub(crate) use firesteel_scheduler::admission::{MIB, Milli};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;

use super::{Error, Result};

/// Reads a quantity that is not negative, rounding up as Kubernetes does.
pub(crate) fn parse(text: &str) -> Option<Milli> {
    let text = text.strip_prefix('+').unwrap_or(text);
    let (number, suffix) = text.split_at(text.bytes().take_while(|c| c.is_ascii_digit() || *c == b'.').count());
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let position = |suffixes: &[&str]| suffixes.iter().position(|known| *known == suffix).map(|index| index as i32);
    let (twos, tens) = if let Some(index) = position(&["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]) {
        (10 * (index + 1), 0)
    } else if let Some(index) = position(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]) {
        (0, 3 * (index - 3))
    } else {
        (0, suffix.strip_prefix(['e', 'E'])?.parse::<i8>().ok()?.into())
    };
    let digits = format!("{whole}{fraction}").parse::<Milli>().ok()?.checked_mul(1 << twos)?;
    let tens = tens + 3 - i32::try_from(fraction.len()).ok()?;
    let scale = Milli::checked_pow(10, tens.unsigned_abs())?;
    if tens < 0 { Some(digits.div_ceil(scale)) } else { digits.checked_mul(scale) }
}

/// Reads the quantity that the user gave as `field`.
pub(super) fn check(field: &str, text: &str, examples: &str) -> Result<Milli> {
    parse(text).ok_or_else(|| Error::must_be(field, text, &format!("a Kubernetes quantity, such as {examples}")))
}

pub(crate) fn format(amount: Milli) -> Quantity {
    Quantity(quantity(amount))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_amount_agrees() {
        for text in ["1.5", "+1500m", "15e-1", ".0015k", "1499001u"] {
            assert_eq!(parse(text), Some(1500), "{text}");
        }
        assert_eq!((parse("1.5Gi"), parse("1E")), (Some(1536 * MIB), parse("1e18")));
        for text in ["", ".", "m", "-1", "1g", "1.2.3", "1 Gi", "1e99"] {
            assert_eq!(parse(text), None, "{text}");
        }
    }

    #[test]
    fn what_is_written_reads_back() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let amount = rng.u128(..5000) * [1, 1000, MIB][rng.usize(..3)];
            assert_eq!(parse(&format(amount).0), Some(amount));
        }
    }
}
