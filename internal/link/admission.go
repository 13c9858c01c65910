package link

import "time"

// TicketLife is how long a visitor who was let through may send the same form again without using another
// click.
const TicketLife = 2 * time.Minute

// A Ticket identifies one visitor's submission of one form. The zero Ticket is none.
type Ticket ClaimHash

// Entry is a visitor at a guarded link.
type Entry struct {
	Link ID
	// Limited means that the visit counts against the link's limit.
	Limited bool
	// Spend uses a click and stores the ticket. Without it, the Entry only asks whether a click is left.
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

// Allowance is a counter, such as one of wrong passwords, that may not exceed its Limit.
type Allowance struct {
	Hash  ClaimHash
	Limit int64
}
