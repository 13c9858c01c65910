package restore

// Reconciled says what was done to make a restored database safe to serve.
type Reconciled struct {
	// Complete is set if the replaced database was a later state of the same instance, and could be read in full.
	Complete bool `json:"complete"`
	// Damage is why a part of the replaced database could not be read.
	Damage string `json:"damage,omitempty"`
	// CountersKept is set if the replaced database said which counter IDs had been issued. Otherwise
	// the counters were moved on by IDsSkipped.
	CountersKept      bool   `json:"counters_kept"`
	IDsSkipped        int64  `json:"ids_skipped"`
	KeysReserved      int64  `json:"keys_reserved"`
	DomainsKept       int64  `json:"domains_kept"`
	TakedownsKept     int64  `json:"takedowns_kept"`
	SecondFactorsKept int64  `json:"second_factors_kept"`
	TokensRevoked     int64  `json:"tokens_revoked"`
	SessionsEnded     int64  `json:"sessions_ended"`
	InvitationsEnded  int64  `json:"invitations_ended"`
	SharesEnded       int64  `json:"shares_ended"`
	Undone            Undone `json:"undone"`
	Redo              Redo   `json:"redo,omitzero"`
}

// Undone counts the links, users and so on whose changes since the backup are lost.
type Undone struct {
	Links          int64 `json:"links"`
	Edits          int64 `json:"edits"`
	Deletions      int64 `json:"deletions"`
	Purges         int64 `json:"purges"`
	KeysReassigned int64 `json:"keys_reassigned"`
	Limits         int64 `json:"limits"`
	Clicks         int64 `json:"clicks"`
	UsersAdded     int64 `json:"users_added"`
	UsersRemoved   int64 `json:"users_removed"`
	UsersDisabled  int64 `json:"users_disabled"`
	UsersChanged   int64 `json:"users_changed"`
	Passwords      int64 `json:"passwords"`
	SecondFactors  int64 `json:"second_factors"`
	Tokens         int64 `json:"tokens"`
	Shares         int64 `json:"shares"`
	BlockedHosts   int64 `json:"blocked_hosts"`
	OtherHosts     int64 `json:"other_hosts"`
	Domains        int64 `json:"domains"`
	Webhooks       int64 `json:"webhooks"`
}
