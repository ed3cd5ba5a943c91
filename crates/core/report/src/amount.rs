//! Sums of money, as people write them.

use std::cmp::Ordering;

use stackmark_map::target::{Amount, Currency};

/// `1.5 TON`, exact to the last digit.
pub fn amount_text(amount: Amount, currency: Currency) -> String {
    let digits = all_digits(amount, currency);
    format!("{} {}", digits.trim_end_matches('0').trim_end_matches('.'), currency.symbol)
}

/// `+1.5 TON`: what has to be added to one amount to give another.
pub(crate) fn difference_text(from: Amount, to: Amount, currency: Currency) -> String {
    let sign = match to.cmp(&from) {
        Ordering::Less => "-",
        Ordering::Equal => "",
        Ordering::Greater => "+",
    };
    format!("{sign}{}", amount_text(from.abs_diff(to), currency))
}

/// `1.500000000`, for a column in which the points line up.
pub(crate) fn all_digits(amount: Amount, currency: Currency) -> String {
    let (whole, decimals) = (10u128.pow(currency.decimals), currency.decimals as usize);
    format!("{}.{:0decimals$}", amount / whole, amount % whole)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_amount_keeps_every_digit_but_the_last_zeros() {
        let ton = Currency { symbol: "TON", decimals: 9 };
        let texts = [0, 1, 50_000_000, 10_000_000_000, 1_000_000_001].map(|amount| amount_text(amount, ton));
        assert_eq!(texts, ["0 TON", "0.000000001 TON", "0.05 TON", "10 TON", "1.000000001 TON"]);
    }
}
