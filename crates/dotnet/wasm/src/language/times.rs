//! .NET's dates and times: their operators and their members.
//!
//! C# has no literal for them, so one may be compared with a string that has the form in which it is shown.

use stackmark_machine::arithmetic;
use stackmark_map::target::{ArithmeticError, BinaryOperator, Enum, Integer, Kind, Time, TimeForm, Zone};
use time::{Date, Month};

use super::integers::{INT, LONG};

const MILLISECOND: i64 = Time::SECOND / 1000;
/// The end of the year 9999.
const END_OF_DATES: i64 = 3_652_059 * Time::DAY;
/// How many digits of a second's fraction the ticks are.
const FRACTION_DIGITS: usize = 7;

pub(super) fn type_name(form: TimeForm) -> &'static str {
    match form {
        TimeForm::Duration => "TimeSpan",
        TimeForm::Date => "DateOnly",
        TimeForm::TimeOfDay => "TimeOnly",
        TimeForm::DateTime(Zone::Offset(_)) => "DateTimeOffset",
        TimeForm::DateTime(_) => "DateTime",
    }
}

pub(super) fn negate(time: Time) -> Result<Kind, ArithmeticError> {
    if time.form == TimeForm::Duration { duration(time.ticks.checked_neg()) } else { Err(ArithmeticError::Operands) }
}

pub(super) fn binary(operator: BinaryOperator, left: &Kind, right: &Kind) -> Result<Kind, ArithmeticError> {
    use BinaryOperator::{Add, Subtract};
    use TimeForm::{DateTime, Duration, TimeOfDay};
    let pair = match (left, right) {
        (&Kind::Time(left), &Kind::Time(right)) => Some((left, right)),
        (&Kind::Time(left), Kind::String(text)) => Some(left).zip(parse(&text.to_string_lossy(), left.form)),
        (Kind::String(text), &Kind::Time(right)) => parse(&text.to_string_lossy(), right.form).zip(Some(right)),
        _ => None,
    };
    let (left, right) = pair.ok_or(ArithmeticError::Operands)?;
    let moved = |ticks: Option<i64>| match ticks {
        Some(ticks @ 0..END_OF_DATES) => Ok(Kind::Time(Time { ticks, ..left })),
        _ => Err(ArithmeticError::Overflow),
    };
    match (operator, left.form, right.form) {
        (Add, Duration, Duration) => duration(left.ticks.checked_add(right.ticks)),
        (Add, DateTime(_), Duration) => moved(left.ticks.checked_add(right.ticks)),
        (Subtract, DateTime(_), Duration) => moved(left.ticks.checked_sub(right.ticks)),
        (Subtract, Duration, Duration) | (Subtract, DateTime(_), DateTime(_)) => {
            duration(in_utc(left).checked_sub(in_utc(right)))
        }
        (Subtract, TimeOfDay, TimeOfDay) => duration(Some((left.ticks - right.ticks).rem_euclid(Time::DAY))),
        (_, one, other) if one == other || matches!((one, other), (DateTime(_), DateTime(_))) => {
            arithmetic::compare(operator, Some(in_utc(left).cmp(&in_utc(right))))
        }
        _ => Err(ArithmeticError::Operands),
    }
}

pub(super) fn member(time: Time, name: &str) -> Option<Kind> {
    let Time { ticks, form } = time;
    let in_form = |ticks, form| Some(Kind::Time(Time { ticks, form }));
    match (name, form) {
        (_, TimeForm::Date) if name == "DayNumber" => Some(int(ticks / Time::DAY)),
        (_, TimeForm::Date) => of_calendar(time, name),
        ("Ticks", _) => Some(Kind::Integer(Integer { value: ticks.into(), ty: Some(LONG) })),
        ("Days", TimeForm::Duration) => Some(int(ticks / Time::DAY)),
        (_, TimeForm::Duration) => match name.strip_prefix("Total") {
            Some("Days") => Some((ticks as f64 / Time::DAY as f64).into()),
            Some(units) => Some((ticks as f64 / clock_unit(units.strip_suffix('s')?)?.0 as f64).into()),
            None => of_clock(ticks, name.strip_suffix('s')?),
        },
        (_, TimeForm::TimeOfDay) => of_clock(ticks, name),
        ("TimeOfDay", _) => in_form(ticks % Time::DAY, TimeForm::Duration),
        ("Offset", TimeForm::DateTime(Zone::Offset(_))) => in_form(ticks - in_utc(time), TimeForm::Duration),
        ("UtcDateTime", TimeForm::DateTime(Zone::Offset(_))) => in_form(in_utc(time), TimeForm::DateTime(Zone::Utc)),
        ("DateTime", TimeForm::DateTime(Zone::Offset(_))) => in_form(ticks, TimeForm::DateTime(Zone::Unspecified)),
        ("Date", TimeForm::DateTime(Zone::Offset(_))) => {
            in_form(ticks - ticks % Time::DAY, TimeForm::DateTime(Zone::Unspecified))
        }
        ("Date", _) => in_form(ticks - ticks % Time::DAY, form),
        ("Kind", TimeForm::DateTime(Zone::Unspecified)) => Some(named("DateTimeKind", "Unspecified", 0)),
        ("Kind", TimeForm::DateTime(Zone::Utc)) => Some(named("DateTimeKind", "Utc", 1)),
        ("Kind", TimeForm::DateTime(Zone::Local)) => Some(named("DateTimeKind", "Local", 2)),
        _ => of_calendar(time, name).or_else(|| of_clock(ticks, name)),
    }
}

fn of_calendar(time: Time, name: &str) -> Option<Kind> {
    let date = Date::from_julian_day(time.julian_day()).ok()?;
    match name {
        "Year" => Some(int(date.year().into())),
        "Month" => Some(int(u8::from(date.month()).into())),
        "Day" => Some(int(date.day().into())),
        "DayOfYear" => Some(int(date.ordinal().into())),
        "DayOfWeek" => Some(named("DayOfWeek", &date.weekday().to_string(), date.weekday().number_days_from_sunday())),
        _ => None,
    }
}

fn of_clock(ticks: i64, name: &str) -> Option<Kind> {
    clock_unit(name).map(|(unit, larger)| int(ticks % larger / unit))
}

/// Its ticks, and those of the next larger unit.
fn clock_unit(name: &str) -> Option<(i64, i64)> {
    match name {
        "Hour" => Some((Time::HOUR, Time::DAY)),
        "Minute" => Some((Time::MINUTE, Time::HOUR)),
        "Second" => Some((Time::SECOND, Time::MINUTE)),
        "Millisecond" => Some((MILLISECOND, Time::SECOND)),
        _ => None,
    }
}

pub(super) fn int(value: i64) -> Kind {
    Kind::Integer(Integer { value: value.into(), ty: Some(INT) })
}

fn named(name: &str, member: &str, number: u8) -> Kind {
    let number = Integer { value: number.into(), ty: Some(INT) };
    Kind::Enum(Box::new(Enum { name: name.into(), number, members: vec![member.into()] }))
}

fn duration(ticks: Option<i64>) -> Result<Kind, ArithmeticError> {
    Ok(Kind::Time(Time { ticks: ticks.ok_or(ArithmeticError::Overflow)?, form: TimeForm::Duration }))
}

fn in_utc(time: Time) -> i64 {
    match time.form {
        TimeForm::DateTime(Zone::Offset(minutes)) => time.ticks - i64::from(minutes) * Time::MINUTE,
        _ => time.ticks,
    }
}

/// A text as a time that compares with one of this form. A date may leave out its time of day.
fn parse(text: &str, form: TimeForm) -> Option<Time> {
    let ticks = match form {
        TimeForm::Date => parse_date(text)?,
        TimeForm::TimeOfDay => parse_clock(text)?,
        TimeForm::Duration => {
            let (sign, length) = text.strip_prefix('-').map_or((1, text), |length| (-1, length));
            let (days, clock) = length.split_once('.').filter(|(days, _)| !days.contains(':')).unwrap_or(("0", length));
            sign * number(days)?.checked_mul(Time::DAY)?.checked_add(parse_clock(clock)?)?
        }
        TimeForm::DateTime(_) => {
            let (date, rest) = text.split_once(['T', ' ']).unwrap_or((text, "00:00"));
            let (clock, zone) = rest.split_at(rest.find(['Z', '+', '-']).unwrap_or(rest.len()));
            let ahead = match zone.split_at_checked(1) {
                None | Some(("Z", "")) => 0,
                Some(("+", offset)) => parse_clock(offset)?,
                Some(("-", offset)) => -parse_clock(offset)?,
                Some(_) => return None,
            };
            let ticks = parse_date(date)? + parse_clock(clock)? - ahead;
            return Some(Time { ticks, form: TimeForm::DateTime(Zone::Utc) });
        }
    };
    Some(Time { ticks, form })
}

fn parse_date(text: &str) -> Option<i64> {
    let [year, month, day] = text.split('-').collect::<Vec<_>>()[..] else { return None };
    let month = Month::try_from(month.parse::<u8>().ok()?).ok()?;
    let date = Date::from_calendar_date(year.parse().ok()?, month, day.parse().ok()?).ok()?;
    Some(i64::from(date.to_julian_day() - Time::FIRST_JULIAN_DAY) * Time::DAY)
}

/// `05:06`, `05:06:07` or `05:06:07.25`.
fn parse_clock(text: &str) -> Option<i64> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let (hours, minutes, seconds) = match whole.split(':').map(number).collect::<Option<Vec<_>>>()?[..] {
        [hours @ 0..24, minutes @ 0..60] if fraction.is_empty() => (hours, minutes, 0),
        [hours @ 0..24, minutes @ 0..60, seconds @ 0..60] if fraction.len() <= FRACTION_DIGITS => {
            (hours, minutes, seconds)
        }
        _ => return None,
    };
    let ticks = number(&format!("{fraction:0<FRACTION_DIGITS$}"))?;
    Some(hours * Time::HOUR + minutes * Time::MINUTE + seconds * Time::SECOND + ticks)
}

fn number(digits: &str) -> Option<i64> {
    digits.parse::<u32>().ok().map(i64::from)
}
