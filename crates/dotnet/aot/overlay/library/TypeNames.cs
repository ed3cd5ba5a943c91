using System.Reflection;

namespace Stackmark;

/// <summary>The names of types, as the runtime spells them in its various places.</summary>
static unsafe class TypeNames
{
    static string OfDefinition(uint type) => Utf8.Name(Class.At(type).Name);

    /// <summary>As <c>Type.ToString</c> gives it.</summary>
    public static string Of(uint type) => Class.At(type).Name == 0 ? Of(Class.At(type).Inner) + Suffix(type) : OfDefinition(type) + Arguments(type);

    /// <summary>As <c>Type.FullName</c> gives it.</summary>
    public static string Full(uint type)
    {
        if (Class.At(type).Name == 0) return Full(Class.At(type).Inner) + Suffix(type);
        return OfDefinition(type) + Arguments(type, &Bracketed);

        static string Bracketed(uint argument) => "[" + Qualified(argument) + "]";
    }

    public static string Qualified(uint type)
    {
        uint innermost = type;
        while (Class.At(innermost).Name == 0) innermost = Class.At(innermost).Inner;
        return Full(type) + ", " + Utf8.Name(Class.At(innermost).Assembly);
    }

    /// <summary>As <c>Type.Name</c> gives it.</summary>
    public static string Short(uint type)
    {
        if (Class.At(type).Name == 0) return Short(Class.At(type).Inner) + Suffix(type);
        string name = OfDefinition(type);
        return After(name, Last(name, '+') >= 0 ? '+' : '.');
    }

    public static string? Namespace(uint type)
    {
        if (Class.At(type).Name == 0) return Namespace(Class.At(type).Inner);
        string outermost = OfDefinition(type).Split('+')[0];
        return Last(outermost, '.') is int dot and >= 0 ? outermost[..dot] : null;
    }

    /// <summary>In a failed cast, a nested type goes without the types around it.</summary>
    public static string InCast(uint type) =>
        Class.At(type).Name == 0 ? InCast(Class.At(type).Inner) + Suffix(type) : OfInitializer(type) + Arguments(type);

    public static string OfInitializer(uint type) => After(OfDefinition(type), '+');

    static string After(string name, char separator) => name.Substring(Last(name, separator) + 1);

    static int Last(string name, char wanted)
    {
        int index = name.Length - 1;
        while (index >= 0 && name[index] != wanted) index--;
        return index;
    }

    static string Arguments(uint type)
    {
        bool isDefinition = Class.At(type).Count != 0 && Class.At(type).Generics == 0;
        return isDefinition ? "[" + Utf8.Name(Class.At(type).Members) + "]" : Arguments(type, &Of);
    }

    static string Arguments(uint type, delegate*<uint, string> name)
    {
        if (Class.At(type).Generics == 0) return "";
        string list = "";
        for (uint entry = Class.At(type).Generics + 4; Machine.At<uint>(entry) != 0; entry += 4)
        {
            list += (list.Length == 0 ? "[" : ",") + name(Machine.At<uint>(entry));
        }
        return list + "]";
    }

    /// <summary>The constructor of <c>string</c> would bring the formatting of its exception into every module.</summary>
    static string Commas(int count) => count == 0 ? "" : "," + Commas(count - 1);

    static string Suffix(uint type) => Class.At(type).Kind switch
    {
        CorElementType.ELEMENT_TYPE_SZARRAY => "[]",
        CorElementType.ELEMENT_TYPE_ARRAY => Class.At(type).Count == 1 ? "[*]" : "[" + Commas(Class.At(type).Count - 1) + "]",
        CorElementType.ELEMENT_TYPE_PTR => "*",
        _ => "&",
    };
}
