using System;
using System.Globalization;

namespace Stackmark;

/// <summary>Local time is UTC, and there are no other zones.</summary>
[Replaces("System.TimeZoneInfo")]
static class Zones
{
    public static TimeZoneInfo GetLocalTimeZone(TimeZoneInfo.CachedData cache) => TimeZoneInfo.Utc;
    public static string GetUtcStandardDisplayName() => "Coordinated Universal Time";

    public static TimeSpan GetDateTimeNowUtcOffsetFromUtc(DateTime time, out bool isAmbiguous)
    {
        isAmbiguous = false;
        return TimeSpan.Zero;
    }
}

[Replaces("System.Globalization.GlobalizationMode")]
static class Cultures
{
    public static bool Invariant => true;
    public static bool InvariantNoLoad => true;
    public static bool PredefinedCulturesOnly => true;
}

/// <summary>Called where a program asks for a culture by name. The compiler takes this class for unsupported.</summary>
static class NamedCultures
{
    public static void Find() => throw new PlatformNotSupportedException();
}

/// <summary>The invariant culture has all of its data, and never asks ICU.</summary>
[Replaces("System.Globalization.CultureData")]
static class InvariantCulture
{
    public static string get_ListSeparator(CultureData self) => self._sListSeparator!;
}

/// <summary>
/// Every culture has this calendar. Its constructor would box an enum for an exception that cannot happen, and so bring
/// the formatting of enums and of floats into each module that formats anything.
/// </summary>
[Replaces("System.Globalization.GregorianCalendar")]
static class DefaultCalendar
{
    public static void Construct(GregorianCalendar self) => (self._type, self._twoDigitYearMax) = (GregorianCalendarTypes.Localized, -1);
}
