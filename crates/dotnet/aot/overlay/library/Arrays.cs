using System;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Stackmark;

/// <summary>What <see cref="Array"/> does with elements whose type it knows only at run time.</summary>
[Replaces("System.Array")]
static unsafe class Arrays
{
    static uint ElementType(Array array) => Class.Of(array).Inner;

    static ref byte Element(Array array, nint index) =>
        ref Unsafe.Add(ref MemoryMarshal.GetArrayDataReference(array), index * (nint)Class.Of(array).ElementSize);

    public static void Initialize(Array array, uint data, uint size) =>
        Machine.Copy(Machine.Address(array) + Class.Of(array).Size, data, Math.Min(size, (uint)array.Length * Class.Of(array).ElementSize));

    public static CorElementType GetCorElementTypeOfElementType(Array self) => Class.At(Class.Underlying(ElementType(self))).Kind;
    public static bool IsValueOfElementType(Array self, object value) => Machine.ClassOf(value) == ElementType(self);

    public static object? InternalGetValue(Array self, nint index)
    {
        Machine.Needs(Need.ElementBoxes);
        return Get(self, index);
    }

    static object? Get(Array array, nint index)
    {
        uint type = ElementType(array);
        ref byte element = ref Element(array, index);
        if (Class.At(type).Kind == CorElementType.ELEMENT_TYPE_PTR) throw new NotSupportedException(SR.NotSupported_Type);
        if (!Class.At(type).IsValueType) return Unsafe.As<byte, object?>(ref element);
        if (Class.At(type).IsNullable)
        {
            if (element == 0) return null;
            element = ref Unsafe.Add(ref element, ValueOffset(type));
            type = Class.At(type).Inner;
        }
        object box = Heap.New(type, Class.At(type).Size);
        Bytes.Memmove(ref RuntimeHelpers.GetRawData(box), ref element, Class.At(type).ValueSize);
        return box;
    }

    /// <summary>A nullable's value is its last field.</summary>
    static uint ValueOffset(uint nullable) => Class.At(nullable).ValueSize - Class.At(Class.At(nullable).Inner).ValueSize;

    public static void InternalSetValue(Array self, object? value, nint index)
    {
        uint type = ElementType(self);
        ref byte element = ref Element(self, index);
        if (value == null) Bytes.Fill(ref element, 0, Class.At(type).ValueSize);
        else if (TryStore(ref element, type, value)) return;
        else if (!IsNumber(type) || !IsNumber(Machine.ClassOf(value))) throw new InvalidCastException(SR.InvalidCast_StoreArrayElement);
        else if (!Widens(Machine.ClassOf(value), type)) throw new ArgumentException(SR.Arg_PrimWiden);
        else Widen(ref RuntimeHelpers.GetRawData(value), Machine.ClassOf(value), ref element, type);
    }

    static bool TryStore(ref byte element, uint type, object value)
    {
        if (Class.At(type).IsNullable && Class.At(type).Inner == Machine.ClassOf(value))
        {
            element = 1;
            element = ref Unsafe.Add(ref element, ValueOffset(type));
            type = Class.At(type).Inner;
        }
        if (!Class.Extends(Machine.ClassOf(value), type)) return false;
        if (Class.At(type).IsValueType) Bytes.Memmove(ref element, ref RuntimeHelpers.GetRawData(value), Class.At(type).ValueSize);
        else Unsafe.As<byte, object>(ref element) = value;
        return true;
    }

    static CorElementType KindOf(uint type) => Class.At(Class.Underlying(type)).Kind;
    static bool IsNumber(uint type) => Class.At(Class.Underlying(type)).IsPrimitive;
    static bool Widens(uint from, uint to) => RuntimeHelpers.CanPrimitiveWiden(KindOf(from), KindOf(to));

    static void Widen(ref byte source, uint from, ref byte destination, uint to)
    {
        if (KindOf(from) == KindOf(to)) Bytes.Memmove(ref destination, ref source, Class.At(to).ValueSize);
        else InvokeUtils.PrimitiveWiden(ref source, ref destination, KindOf(from), KindOf(to));
    }

    public static Array.ArrayAssignType CanAssignArrayType(Array source, Array destination)
    {
        uint from = ElementType(source), to = ElementType(destination);
        bool isUpcast = Class.Extends(from, to), isDowncast = Class.Extends(to, from);
        return (Class.At(from).IsValueType, Class.At(to).IsValueType) switch
        {
            _ when from == to => Array.ArrayAssignType.SimpleCopy,
            (true, false) when isUpcast => Array.ArrayAssignType.BoxValueClassOrPrimitive,
            (false, true) when isDowncast => Array.ArrayAssignType.UnboxValueClass,
            (false, false) when isUpcast => Array.ArrayAssignType.SimpleCopy,
            (false, false) when isDowncast || Class.At(from).IsInterface || Class.At(to).IsInterface => Array.ArrayAssignType.MustCast,
            (true, true) when !IsNumber(from) || !IsNumber(to) => Array.ArrayAssignType.WrongType,
            (true, true) when Array.GetNormalizedIntegralArrayElementType(KindOf(from)) == Array.GetNormalizedIntegralArrayElementType(KindOf(to)) =>
                Array.ArrayAssignType.SimpleCopy,
            (true, true) when Widens(from, to) => Array.ArrayAssignType.PrimitiveWiden,
            _ => Array.ArrayAssignType.WrongType,
        };
    }

    /// <summary>The compiler sees to the boxes that this needs, at each call of <c>Array.Copy</c> that may get here.</summary>
    public static void CopySlow(Array source, int from, Array destination, int to, int length, Array.ArrayAssignType how)
    {
        if (how == Array.ArrayAssignType.WrongType) throw new ArrayTypeMismatchException(SR.ArrayTypeMismatch_CantAssignType);
        uint type = ElementType(destination);
        for (int index = 0; index < length; index++)
        {
            ref byte element = ref Element(destination, to + index);
            if (how == Array.ArrayAssignType.PrimitiveWiden)
            {
                Widen(ref Element(source, from + index), ElementType(source), ref element, type);
                continue;
            }
            object? value = Get(source, from + index);
            if (how == Array.ArrayAssignType.MustCast) Casts.To(value, type);
            if (value == null && (!Class.At(type).IsValueType || Class.At(type).IsNullable)) Bytes.Fill(ref element, 0, Class.At(type).ValueSize);
            else if (value == null || !TryStore(ref element, type, value)) throw new InvalidCastException(SR.InvalidCast_DownCastArrayElement);
        }
    }

    public static Array InternalCreate(RuntimeType element, int rank, int* lengths, int* lowerBounds)
    {
        uint type = Class.Describing(element).Vector;
        if (type == 0 || !Class.At(type).IsAllocated || rank != 1 || (lowerBounds != null && *lowerBounds != 0))
        {
            Faults.Unsupported("Stackmark makes at run time only vectors of types that the program itself has arrays of.");
        }
        return InternalCreateFromArrayType(Class.AsType(type), rank, lengths, lowerBounds);
    }

    public static Array InternalCreateFromArrayType(RuntimeType arrayType, int rank, int* lengths, int* lowerBounds)
    {
        uint type = Machine.Address(arrayType);
        if (!Class.At(type).IsAllocated) Faults.Unsupported("Stackmark makes at run time only arrays of types that the program itself makes.");
        if (Class.At(type).Kind == CorElementType.ELEMENT_TYPE_SZARRAY) return Unsafe.As<Array>(Heap.NewVector(type, *lengths, Class.At(type).ElementSize));
        int* numbers = stackalloc int[2 * rank];
        for (int dimension = 0; dimension < rank; dimension++)
        {
            (numbers[2 * dimension], numbers[2 * dimension + 1]) = (lowerBounds == null ? 0 : lowerBounds[dimension], lengths[dimension]);
        }
        return Unsafe.As<Array>(Heap.NewArray(type, (uint)numbers, 2 * (uint)rank));
    }
}
