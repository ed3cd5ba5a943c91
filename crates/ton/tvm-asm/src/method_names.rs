//! The names of methods in code that has no source.
//!
//! A get method's id is a 16-bit checksum of its name, so a name cannot be read from the code, only guessed. Any other
//! method has one chance in 500 of taking the id of a name that is listed here, which is why the list stays short.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::fift::entry_point_name;

/// Those of wallets, jettons, NFTs, DNS, the system contracts, pools and exchanges. Each is in some deployed contract.
/// Two that have the same id stand together.
const WELL_KNOWN: &str = "
    seqno get_public_key get_subwallet_id get_plugin_list is_signature_allowed get_extensions get_timeout
    get_last_clean_time processed? get_jetton_data get_wallet_address get_wallet_data get_next_admin_address
    get_status is_claimed get_mintless_airdrop_hashmap_root get_display_multiplier get_collection_data
    get_nft_address_by_index get_nft_content get_nft_data royalty_params get_editor get_authority_address
    get_revoked_time dnsresolve get_domain get_full_domain get_auction_info get_last_fill_up_time
    get_telemint_token_name get_telemint_auction_state get_telemint_auction_config get_sale_data get_fix_price_data_v4
    get_auction_data get_auction_data_v4 get_offer_data get_multisig_data get_order_address get_order_estimate
    active_election_id participates_in participant_list participant_list_extended compute_returned_stake
    past_election_ids past_elections past_elections_list list_complaints show_complaint complaint_storage_price
    list_proposals get_proposal proposal_storage_price get_pool_data get_nominator_data list_nominators list_votes
    has_withdraw_requests get_roles get_pool_full_data get_pool_full_data_raw get_validator_controller_data
    get_controller_address get_vesting_data is_whitelisted get_whitelist get_locked_amount get_balances
    get_balances_at check_destination get_lockup_data get_locker_data get_locker_bill_data get_bill_address
    get_subscription_data get_subscription_info get_payment_info get_cron_info get_channel_state get_channel_data
    get_storage_contract_data get_storage_params get_torrent_hash get_next_proof_info is_active
    get_storage_contract_address get_wallet_params get_pow_params get_router_data get_pool_address
    get_expected_outputs get_expected_tokens get_expected_liquidity get_lp_account_address get_lp_account_data
    get_vault_address get_vault_data get_reserves get_assets get_asset get_trade_fee is_stable estimate_swap_out
    get_liquidity_deposit_address get_balance get_version get_owner owner get_admin get_source_item_address
    get_source_item_data get_verifier get_verifiers get_members get_member get_staking_status get_pool_status
    get_params supported_interfaces lazy_deployment_completed get_abi_ipfs is_plugin_installed|version
    get_treasury_state get_times get_storage
";

/// The least id that comes of a get method's name. All of those have this bit.
pub const LEAST_NAMED_ID: i64 = 0x1_0000;

/// The id that the compilers give to a get method with this name.
pub fn get_method_id(name: &str) -> i64 {
    i64::from(tycho_types::crc::crc_16(name.as_bytes())) | LEAST_NAMED_ID
}

fn id_of(names: &str) -> i64 {
    get_method_id(names.split_once('|').map_or(names, |(first, _)| first))
}

/// The name of the entry point or the well-known get method that has this id.
pub fn known_method_name(id: i64) -> Option<&'static str> {
    static BY_ID: LazyLock<FxHashMap<i64, &str>> =
        LazyLock::new(|| WELL_KNOWN.split_whitespace().map(|names| (id_of(names), names)).collect());
    entry_point_name(id).or_else(|| BY_ID.get(&id).copied())
}

/// What to call the method with this id: its [known name](known_method_name), or else `method_` and the id.
pub fn method_name(id: i64) -> String {
    known_method_name(id).map_or_else(|| format!("method_{id}"), str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_name_has_an_id_of_its_own_and_is_no_word_of_fift() {
        assert_eq!((method_name(85143), method_name(85144)), ("seqno".into(), "method_85144".into()));
        for names in WELL_KNOWN.split_whitespace() {
            for name in names.split('|') {
                assert_eq!(known_method_name(get_method_id(name)), Some(names));
            }
            assert!(crate::assemble(&format!("<{{ {names} }}>c")).is_err(), "{names}");
        }
    }
}
