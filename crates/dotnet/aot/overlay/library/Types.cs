using System;
using System.Reflection;

namespace Stackmark;

/// <summary>What a type's description can answer. Its members are not described.</summary>
[Replaces("System.RuntimeType")]
static class Types
{
    static ref readonly Class Of(RuntimeType type) => ref Class.Describing(type);

    public static string ToString(RuntimeType self) => TypeNames.Of(Machine.Address(self));
    public static string get_FullName(RuntimeType self) => TypeNames.Full(Machine.Address(self));
    public static string get_AssemblyQualifiedName(RuntimeType self) => TypeNames.Qualified(Machine.Address(self));
    public static string get_Name(RuntimeType self) => TypeNames.Short(Machine.Address(self));
    public static string? get_Namespace(RuntimeType self) => TypeNames.Namespace(Machine.Address(self));

    public static bool Equals(RuntimeType self, object? other) => (object)self == other;
    public static int GetHashCode(RuntimeType self) => ObjectServices.GetHashCode(self);
    public static object Clone(RuntimeType self) => self;
    public static Type get_UnderlyingSystemType(RuntimeType self) => self;
    public static RuntimeTypeHandle get_TypeHandle(RuntimeType self) => new(self);
    public static MemberTypes get_MemberType(RuntimeType self) => self.IsPublic || self.IsNotPublic ? MemberTypes.TypeInfo : MemberTypes.NestedType;
    public static TypeAttributes GetAttributeFlagsImpl(RuntimeType self) => (TypeAttributes)Of(self).Attributes;
    public static CorElementType GetCorElementType(RuntimeType self) => Of(self).Kind;
    public static TypeCode GetTypeCodeImpl(RuntimeType self) => Type.GetRuntimeTypeCode(self);

    public static bool IsValueTypeImpl(RuntimeType self) => Of(self).IsValueType;
    public static bool get_IsActualValueType(RuntimeType self) => Of(self).IsValueType;
    public static bool get_IsEnum(RuntimeType self) => Of(self).IsEnum;
    public static bool get_IsActualEnum(RuntimeType self) => Of(self).IsEnum;
    public static bool get_IsActualInterface(RuntimeType self) => Of(self).IsInterface;
    public static bool get_IsNullableOfT(RuntimeType self) => Of(self).IsNullable;
    public static bool get_IsByRefLike(RuntimeType self) => Of(self).IsByRefLike;
    public static bool IsPrimitiveImpl(RuntimeType self) => Of(self).IsPrimitive;
    public static bool IsArrayImpl(RuntimeType self) => Of(self).IsArray;
    public static bool get_IsSZArray(RuntimeType self) => Of(self).Kind == CorElementType.ELEMENT_TYPE_SZARRAY;
    public static bool IsPointerImpl(RuntimeType self) => Of(self).Kind == CorElementType.ELEMENT_TYPE_PTR;
    public static bool IsByRefImpl(RuntimeType self) => Of(self).Kind == CorElementType.ELEMENT_TYPE_BYREF;
    public static bool HasElementTypeImpl(RuntimeType self) => Of(self).Name == 0;

    public static Type? get_ReflectedType(RuntimeType self) => get_DeclaringType(self);

    /// <summary>The compiler's table has two words for each nested type: that type, and the one around it.</summary>
    public static Type? get_DeclaringType(RuntimeType self)
    {
        for (uint row = Machine.DeclaringTypes; Machine.At<uint>(row) != 0; row += 8)
        {
            if (Machine.At<uint>(row) == Machine.Address(self)) return Class.AsType(Machine.At<uint>(row + 4));
        }
        return null;
    }

    public static bool get_IsGenericType(RuntimeType self) => Of(self).Name != 0 && Of(self).Count != 0;
    public static bool get_IsConstructedGenericType(RuntimeType self) => Of(self).Generics != 0;
    public static bool get_IsGenericTypeDefinition(RuntimeType self) => get_IsGenericType(self) && Of(self).Generics == 0;
    public static bool get_ContainsGenericParameters(RuntimeType self) => get_IsGenericTypeDefinition(self);
    public static bool get_IsGenericParameter(RuntimeType self) => false;
    public static bool get_IsFunctionPointer(RuntimeType self) => false;
    public static bool get_IsCollectible(RuntimeType self) => false;
    public static bool IsCOMObjectImpl(RuntimeType self) => false;

    public static Assembly get_Assembly(RuntimeType self) => GetElementType(self)?.Assembly ?? new NamedAssembly(Of(self).Assembly);
    public static Type? GetElementType(RuntimeType self) => HasElementTypeImpl(self) ? Class.AsType(Of(self).Inner) : null;
    public static int GetArrayRank(RuntimeType self) => Of(self).IsArray ? Of(self).Count : throw new ArgumentException(SR.Argument_HasToBeArrayClass);

    public static bool IsInstanceOfType(RuntimeType self, object? target) => target != null && IsAssignableFrom(self, target.GetType());
    public static bool IsAssignableFrom(RuntimeType self, TypeInfo? other) => IsAssignableFrom(self, (Type?)other);

    public static bool IsAssignableFrom(RuntimeType self, Type? other) =>
        other is RuntimeType && (Class.Extends(Machine.Address(other), Machine.Address(self)) || (Of(self).IsNullable && Of(self).Inner == Machine.Address(other)));

    public static Type? get_BaseType(RuntimeType self)
    {
        if (Of(self).IsInterface) return null;
        if (Of(self).Base == 0) RefuseDefinition(self);
        return Class.AsType(Of(self).Base);
    }

    public static bool IsSubclassOf(RuntimeType self, Type type)
    {
        ArgumentNullException.ThrowIfNull(type);
        uint ancestor = Of(self).Base;
        while (ancestor != 0 && ancestor != Machine.Address(type)) ancestor = Class.At(ancestor).Base;
        return ancestor != 0;
    }

    public static Type[] GetInterfaces(RuntimeType self)
    {
        Machine.Needs(Need.Interfaces);
        RefuseDefinition(self);
        return Array.FindAll(Listed(Of(self).Supertypes), type => type.IsInterface);
    }

    public static Type GetGenericTypeDefinition(RuntimeType self)
    {
        Machine.Needs(Need.Definitions);
        if (!get_IsGenericType(self)) throw new InvalidOperationException(SR.InvalidOperation_NotGenericType);
        return Of(self).Generics == 0 ? self : Class.AsType(Machine.At<uint>(Of(self).Generics));
    }

    public static Type[] GetGenericArguments(RuntimeType self)
    {
        RefuseDefinition(self);
        return Of(self).Generics == 0 ? [] : Listed(Of(self).Generics + 4);
    }

    /// <summary>For a question whose answer about a generic definition could name its parameters.</summary>
    static void RefuseDefinition(RuntimeType type)
    {
        if (get_IsGenericTypeDefinition(type)) Faults.Unsupported("Stackmark does not support reflection on type parameters.");
    }

    static Type[] Listed(uint list)
    {
        uint count = 0;
        while (Machine.At<uint>(list + 4 * count) != 0) count++;
        var types = new Type[count];
        for (uint index = 0; index < count; index++) types[index] = Class.AsType(Machine.At<uint>(list + 4 * index));
        return types;
    }
}

[Replaces("System.RuntimeTypeHandle")]
static class TypeHandles
{
    public static void Construct(ref RuntimeTypeHandle self, RuntimeType type) => self.m_type = type;
    public static nint get_Value(ref RuntimeTypeHandle self) => (nint)Machine.Address(self.m_type);
    public static nint ToIntPtr(RuntimeTypeHandle handle) => get_Value(ref handle);
    public static int GetHashCode(ref RuntimeTypeHandle self) => ObjectServices.GetHashCode(self.m_type);
    public static bool Equals(ref RuntimeTypeHandle self, RuntimeTypeHandle other) => (object)self.m_type == other.m_type;
    public static bool Equals(ref RuntimeTypeHandle self, object? other) => other is RuntimeTypeHandle handle && Equals(ref self, handle);
}
