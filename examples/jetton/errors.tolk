// The wallet's exit codes. TVM keeps those below 64 for itself.

const ERR_NOT_OWNER = 701
const ERR_UNKNOWN_WALLET = 702
const ERR_NOTHING_TO_SEND = 703
const ERR_BALANCE_TOO_LOW = 704
const ERR_TOO_LITTLE_TON = 705
const ERR_UNKNOWN_MESSAGE = 0xFFFF
