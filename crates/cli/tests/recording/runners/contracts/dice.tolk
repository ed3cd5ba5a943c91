fun onInternalMessage() {
    contract.setData(beginCell().storeUint(random.uint256(), 256).endCell());
}
