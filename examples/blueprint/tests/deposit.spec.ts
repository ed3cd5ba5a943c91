import { compile } from '@ton/blueprint';
import { Cell, toNano } from '@ton/core';
import { Blockchain } from '@ton/sandbox';
import { Vault } from '../wrappers/Vault';

describe('a deposit', () => {
    let code: Cell;
    beforeAll(async () => {
        code = await compile('Vault');
    });

    async function open() {
        const blockchain = await Blockchain.create();
        blockchain.now = 1_800_000_000; // Storage fees depend on the time.
        const owner = await blockchain.treasury('owner');
        return { owner, vault: blockchain.openContract(new Vault(code, owner.address)) };
    }

    it('is counted', async () => {
        const { owner, vault } = await open();
        await vault.sendDeposit(owner.getSender(), toNano('1'));
        await vault.sendDeposit(owner.getSender(), toNano('2'));
        expect(await vault.getCounters()).toEqual({ deposits: 2, returned: 0 });
    });

    it('comes back if it is too small', async () => {
        const { owner, vault } = await open();
        const { transactions } = await vault.sendDeposit(owner.getSender(), toNano('0.05'));
        expect(transactions).toHaveTransaction({ to: vault.address, exitCode: 102 });
        expect(transactions).toHaveTransaction({ to: owner.address, inMessageBounced: true });
    });
});
