import { compile } from '@ton/blueprint';
import { Address, toNano } from '@ton/core';
import { Blockchain } from '@ton/sandbox';
import type { BlockchainSnapshot, SandboxContract, TreasuryContract } from '@ton/sandbox';
import { Vault } from '../wrappers/Vault';

describe('a withdrawal', () => {
    let blockchain: Blockchain;
    let owner: SandboxContract<TreasuryContract>;
    let vault: SandboxContract<Vault>;
    let filled: BlockchainSnapshot;

    beforeAll(async () => {
        blockchain = await Blockchain.create();
        blockchain.now = 1_800_000_000; // Storage fees depend on the time.
        owner = await blockchain.treasury('owner');
        vault = blockchain.openContract(new Vault(await compile('Vault'), owner.address));
        await vault.sendDeposit(owner.getSender(), toNano('10'));
        filled = blockchain.snapshot();
    });

    beforeEach(() => blockchain.loadFrom(filled));

    it('pays the owner', async () => {
        const { transactions } = await vault.sendWithdraw(owner.getSender(), toNano('3'), owner.address);
        expect(transactions).toHaveTransaction({ from: vault.address, to: owner.address, value: toNano('3') });
    });

    it('is refused to a stranger', async () => {
        const stranger = await blockchain.treasury('stranger');
        const { transactions } = await vault.sendWithdraw(stranger.getSender(), toNano('3'), stranger.address);
        expect(transactions).toHaveTransaction({ to: vault.address, exitCode: 101 });
    });

    it('fails beyond the balance', async () => {
        const { transactions } = await vault.sendWithdraw(owner.getSender(), toNano('50'), owner.address);
        expect(transactions).toHaveTransaction({ to: vault.address, exitCode: 0, actionResultCode: 37 });
    });

    it('returns from an empty address', async () => {
        await vault.sendWithdraw(owner.getSender(), toNano('3'), new Address(0, Buffer.alloc(32, 7)));
        expect(await vault.getCounters()).toEqual({ deposits: 1, returned: 1 });
    });
});
