const FEE = 17
const ERR_EMPTY = 401
const ERR_TOO_MANY = 402
const ERR_NEGATIVE = 403

fun scaled(value: int, factor: int): int {
    val product = value * factor;
    return product + FEE;
}

@inline
fun priced(units: int): coins {
    if (units < 0) {
        throw ERR_NEGATIVE;
    }
    var price = units;
    repeat (2) {
        price *= 3;
    }
    return price;
}
