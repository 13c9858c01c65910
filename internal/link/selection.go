package link

// The further orders of a Selection. They work with a Window, but not with a cursor.
const (
	ByURL       SortField = "url"
	ByTitle     SortField = "title"
	ByAllClicks SortField = "all_clicks" // people's and bots'
	ByChance    SortField = "chance"
)

// Selection is a Filter with the further conditions that clients of other shorteners set.
type Selection struct {
	Filter
	// A link must have one of AnyTag, none of NoTag, and not all of NotAllTags.
	AnyTag, NoTag, NotAllTags []string
	Unexpired, Unspent        bool
}

// Totals are the number of some links and the sums of their clicks.
type Totals struct {
	Links, Clicks, BotClicks int64
}

// Window is the part of a list that has Limit items after the first Skip.
type Window struct {
	Skip, Limit int64
}

// TagUse is a tag, with the totals of the links that have it.
type TagUse struct {
	Tag string
	Totals
}
