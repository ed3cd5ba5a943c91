using System;
using System.Collections.Generic;
using System.Reflection;
using System.Runtime.InteropServices;

namespace Stackmark;

/// <summary>A row of the compiler's table of custom attributes. One without a class only says that an enum has a member.</summary>
[StructLayout(LayoutKind.Sequential)]
readonly struct AttributeRow
{
    /// <summary>A type's description or an assembly's name. It is 0 after the last row.</summary>
    public readonly uint Owner;

    /// <summary>The name of an enum's member, or 0 for the owner itself.</summary>
    public readonly uint Member;
    public readonly uint Class;

    /// <summary>The function that makes the attribute.</summary>
    public readonly uint Create;
    readonly uint usage;

    public bool IsInherited => (usage & 1) != 0;
    public bool AllowsMultiple => (usage & 2) != 0;

    /// <summary>Whether the table has every attribute, and not only those of the classes that the program names.</summary>
    public static bool AreComplete => Machine.At<uint>(Machine.Attributes) != 0;

    public static List<AttributeRow> Of(uint owner)
    {
        var rows = new List<AttributeRow>();
        for (uint address = Machine.Attributes + 4; Machine.At<uint>(address) != 0; address += 20)
        {
            if (Machine.At<uint>(address) == owner) rows.Add(Machine.At<AttributeRow>(address));
        }
        return rows;
    }
}

/// <summary>The custom attributes of a type, an enum's member or an assembly.</summary>
readonly unsafe struct Attributed(uint owner, string? member = null, bool inherits = false)
{
    public bool IsDefined(Type wanted) => Rows(wanted).Count > 0;

    public object[] All()
    {
        Machine.Needs(Need.AllAttributes);
        return OfType(typeof(object));
    }

    /// <summary>Callers cast the result to an array of the class that they asked for.</summary>
    public object[] OfType(Type wanted)
    {
        List<AttributeRow> rows = Rows(wanted);
        object[] found = typeof(Attribute).IsAssignableFrom(wanted) ? (object[])Array.CreateInstance(wanted, rows.Count) : new object[rows.Count];
        for (int index = 0; index < found.Length; index++) found[index] = ((delegate*<object>)rows[index].Create)();
        return found;
    }

    List<AttributeRow> Rows(Type wanted)
    {
        ArgumentNullException.ThrowIfNull(wanted, "attributeType");
        if (wanted.IsAssignableFrom(typeof(Attribute)) && !AttributeRow.AreComplete)
        {
            Faults.Unsupported("Stackmark keeps all attributes only if the program calls GetCustomAttributes without a type.");
        }
        var found = new List<AttributeRow>();
        for (uint level = owner; level != 0; level = inherits ? Class.At(level).Base : 0)
        {
            int nearer = found.Count;
            foreach (AttributeRow row in AttributeRow.Of(level))
            {
                if (row.Class == 0 || (row.Member == 0 ? null : Utf8.Name(row.Member)) != member) continue;
                bool isHidden = level != owner && !row.IsInherited;
                for (int index = 0; index < nearer; index++) isHidden |= !row.AllowsMultiple && found[index].Class == row.Class;
                if (!isHidden && wanted.IsAssignableFrom(Class.AsType(row.Class))) found.Add(row);
            }
        }
        return found;
    }
}

[Replaces("System.RuntimeType")]
static class TypeAttributeQueries
{
    static Attributed Of(RuntimeType type, bool inherits) => new(Machine.Address(type), null, inherits);

    public static object[] GetCustomAttributes(RuntimeType self, bool inherits) => Of(self, inherits).All();
    public static object[] GetCustomAttributes(RuntimeType self, Type wanted, bool inherits) => Of(self, inherits).OfType(wanted);

    /// <summary><c>[Serializable]</c> is stored as a flag of the type.</summary>
    public static bool IsDefined(RuntimeType self, Type wanted, bool inherits) =>
        wanted == typeof(SerializableAttribute) ? ((int)self.Attributes & 0x2000) != 0 : Of(self, inherits).IsDefined(wanted);
}

/// <summary>The class library's own versions also search the bases of properties and events, which are not described.</summary>
[Replaces("System.Attribute")]
static class AttributeQueries
{
    public static Attribute[] GetCustomAttributes(MemberInfo member, bool inherits)
    {
        Machine.Needs(Need.AllAttributes);
        return GetCustomAttributes(member, typeof(Attribute), inherits);
    }

    public static Attribute[] GetCustomAttributes(Assembly assembly, bool inherits)
    {
        Machine.Needs(Need.AllAttributes);
        return Attribute.GetCustomAttributes(assembly, typeof(Attribute), inherits);
    }

    public static Attribute[] GetCustomAttributes(MemberInfo member, Type wanted, bool inherits) =>
        (Attribute[])Checked(member, wanted).GetCustomAttributes(wanted, inherits);

    public static bool IsDefined(MemberInfo member, Type wanted, bool inherits) => Checked(member, wanted).IsDefined(wanted, inherits);
    public static int GetHashCode(Attribute self) => ObjectServices.GetHashCode(self.GetType());

    public static bool Equals(Attribute self, object? other)
    {
        if (self != other && self.GetType() == other?.GetType()) Faults.Unsupported("Stackmark does not compare the fields of attributes.");
        return self == other;
    }

    static MemberInfo Checked(MemberInfo element, Type attributeType)
    {
        ArgumentNullException.ThrowIfNull(element);
        ArgumentNullException.ThrowIfNull(attributeType);
        return typeof(Attribute).IsAssignableFrom(attributeType) ? element : throw new ArgumentException(SR.Argument_MustHaveAttributeBaseClass);
    }
}
