message(1) Take {
    amount: Int as uint8;
}

contract Till(held: Int as uint8) {
    receive(take: Take) {
        throwUnless(470, take.amount <= self.held);
        self.held -= take.amount;
    }
}
