package link

import "time"

// TicketLife is how long a visitor may repeat a form that was let through, at no further cost.
const TicketLife = 2 * time.Minute

// A Ticket stands for one visitor's sending of one form. The zero Ticket is none.
type Ticket ClaimHash

// Entry is a visitor at a guarded link.
type Entry struct {
	Link ID
	// Limited means that the visit counts against the link's limit.
	Limited bool
	// Spend uses a click and keeps the ticket. Without it, the Entry only asks.
	Spend  bool
	Ticket Ticket
}

// Admission is the answer to an Entry.
type Admission struct {
	Granted bool
	// Repeat means that the ticket was let through before, and so nothing was spent.
	Repeat bool
	// LimitAddedAt is set, and nothing granted, while clicks from before the limit may be uncounted.
	LimitAddedAt time.Time
}

// Allowance is a count that may not pass its Limit.
type Allowance struct {
	Hash  ClaimHash
	Limit int64
}
