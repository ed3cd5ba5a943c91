// A lazy field has no value until it is loaded, and a lazy union has no tag at all.
// run: main 1
// run: main 2

struct (0x01) Send { id: uint8, note: int8?, amount: uint8 }
struct (0x02) Stop { code: uint8 }
type Request = Send | Stop

@noinline
fun encode(kind: int): cell {
    return kind == 1 ? Send { id: 7, note: 3, amount: 9 }.toCell() : Stop { code: 4 }.toCell();
}

fun main(kind: int): int {
    val request = lazy Request.fromCell(encode(kind));
    var result = 0;                 //= request = <not-loaded> | request = <not-loaded>
    match (request) {
        Send => {
            result = request.amount;
            result += 1;            //= request = Send { id: <not-loaded>, note: <not-loaded>, amount: 9 }
        }
        Stop => {
            result = request.code;
            result += 2;            //= request = Stop { code: 4 }
        }
    }
    return result;                  //= result = 10 | result = 6
}

// The fields are loaded before the first statement that uses one, whatever its kind.
// run: asserted 1
// run: thrown 1
// run: inBlock 1
get fun asserted(kind: int): int {
    var send = lazy Send.fromCell(encode(kind));
    assert (send.id == 7) throw 101;    //= send = <not-loaded>
    send.amount += 1;                   //= send = Send { id: 7, note: <not-loaded>, amount: 9 }
    assert (send.amount == 3) throw 102; //= send = Send { id: 7, note: <not-loaded>, amount: 10 }
    return send.id;                     //=
}

get fun thrown(kind: int): int {
    val send = lazy Send.fromCell(encode(kind));
    assert (send.id == 7) throw 101;
    throw 100 + send.amount;            //= send = Send { id: 7, note: <not-loaded>, amount: 9 }
}

get fun inBlock(kind: int): int {
    val send = lazy Send.fromCell(encode(kind));
    {
        kind += send.id;
    }
    return kind + send.id;              //= send = Send { id: 7, note: <not-loaded>, amount: <not-loaded> }
}
