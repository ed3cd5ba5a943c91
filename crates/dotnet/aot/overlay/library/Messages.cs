namespace Stackmark;

/// <summary>The compiler looks up each message whose key is a constant.</summary>
[Replaces("System.SR")]
static class Messages
{
    public static bool UsingResourceKeys() => false;
    public static string GetResourceString(string key) => key;
}

/// <summary>The runtime words the message of a file's exception that was given none.</summary>
[Replaces("System.IO.FileLoadException")]
static class FileMessages
{
    public static string FormatFileLoadExceptionMessage(string? file, int code) => "Could not load file or assembly '" + file + "'.";
}
