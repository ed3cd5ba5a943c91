import { Address, beginCell, Cell, contractAddress, toNano } from '@ton/core';
import type { Contract, ContractProvider, Sender } from '@ton/core';

export class Vault implements Contract {
    readonly address: Address;
    readonly init: { code: Cell; data: Cell };

    constructor(code: Cell, owner: Address) {
        this.init = { code, data: beginCell().storeAddress(owner).storeUint(0, 32).storeUint(0, 32).endCell() };
        this.address = contractAddress(0, this.init);
    }

    async sendDeposit(provider: ContractProvider, via: Sender, value: bigint) {
        await provider.internal(via, { value, body: beginCell().storeUint(1, 32).endCell() });
    }

    async sendWithdraw(provider: ContractProvider, via: Sender, amount: bigint, to: Address) {
        const body = beginCell().storeUint(2, 32).storeCoins(amount).storeAddress(to).endCell();
        await provider.internal(via, { value: toNano('0.05'), body });
    }

    async getCounters(provider: ContractProvider) {
        const { stack } = await provider.get('counters', []);
        return { deposits: stack.readNumber(), returned: stack.readNumber() };
    }
}
