using System;
using System.Collections.Generic;
using System.Globalization;
using System.Reflection;

namespace Stackmark;

/// <summary>A member of an enum, or the one field that holds its value. No other type's fields are described.</summary>
sealed class EnumField(RuntimeType owner, string name) : FieldInfo
{
    public const string ValueField = "value__";

    Attributed Custom => new(Machine.Address(owner), name);

    public override string Name => name;
    public override Type DeclaringType => owner;
    public override Type ReflectedType => owner;
    public override Type FieldType => name == ValueField ? owner.GetEnumUnderlyingType() : owner;
    public override RuntimeFieldHandle FieldHandle => throw new PlatformNotSupportedException();

    public override FieldAttributes Attributes => name == ValueField
        ? FieldAttributes.Public | FieldAttributes.SpecialName | FieldAttributes.RTSpecialName
        : FieldAttributes.Public | FieldAttributes.Static | FieldAttributes.Literal | FieldAttributes.HasDefault;

    public override object GetValue(object? target) => name == ValueField ? ((Enum)target!).GetValue() : Enum.Parse(owner, name);
    public override object GetRawConstantValue() => ((Enum)Enum.Parse(owner, name)).GetValue();
    public override void SetValue(object? target, object? value, BindingFlags flags, Binder? binder, CultureInfo? culture) => throw new FieldAccessException();

    public override object[] GetCustomAttributes(bool inherits) => Custom.All();
    public override object[] GetCustomAttributes(Type wanted, bool inherits) => Custom.OfType(wanted);
    public override bool IsDefined(Type wanted, bool inherits) => Custom.IsDefined(wanted);

    public override bool Equals(object? other) => other is EnumField that && that.DeclaringType == owner && that.Name == name;
    public override int GetHashCode() => name.GetHashCode();
    public override string ToString() => (name == ValueField ? FieldType.Name : owner.ToString()) + " " + name;
}

[Replaces("System.RuntimeType")]
static class EnumFields
{
    public static FieldInfo? GetField(RuntimeType self, string name, BindingFlags flags)
    {
        ArgumentNullException.ThrowIfNull(name);
        var comparison = (flags & BindingFlags.IgnoreCase) != 0 ? StringComparison.OrdinalIgnoreCase : StringComparison.Ordinal;
        foreach (FieldInfo field in GetFields(self, flags))
        {
            if (field.Name.Equals(name, comparison)) return field;
        }
        return null;
    }

    public static MemberInfo[] GetMember(RuntimeType self, string name, MemberTypes kinds, BindingFlags flags) =>
        GetField(self, name, flags) is { } field && (kinds & MemberTypes.Field) != 0 ? new FieldInfo[] { field } : [];

    public static FieldInfo[] GetFields(RuntimeType self, BindingFlags flags)
    {
        if (!self.IsActualEnum) Faults.Unsupported("Stackmark does not support reflection: only the members of enums are described.");
        var fields = new List<FieldInfo>();
        if ((flags & BindingFlags.Public) == 0) return [];
        if ((flags & BindingFlags.Instance) != 0) fields.Add(new EnumField(self, EnumField.ValueField));
        if ((flags & BindingFlags.Static) == 0) return fields.ToArray();
        foreach (AttributeRow row in AttributeRow.Of(Machine.Address(self)))
        {
            if (row.Class == 0) fields.Add(new EnumField(self, Utf8.Name(row.Member)));
        }
        return fields.ToArray();
    }
}

/// <summary>Called in place of what is known to need more reflection. The compiler takes these classes for unsupported.</summary>
static class ReflectedMembers
{
    public static void Find() => throw new PlatformNotSupportedException();
}

static class ReflectedJson
{
    public static void Find() => throw new PlatformNotSupportedException();
}

/// <summary>As in any trimmed application, only a <c>JsonSerializerContext</c> knows how to serialize a type.</summary>
[Replaces("System.Text.Json.JsonSerializer")]
static class Json
{
    public static bool IsReflectionEnabledByDefault => false;
}
