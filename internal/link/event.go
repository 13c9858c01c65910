package link

import "time"

// Action is something done to a link. A Bulk can edit, delete or purge.
type Action string

// The actions.
const (
	CreateAction  Action = "create"
	RestoreAction Action = "restore"
	RecycleAction Action = "recycle"
	EditAction    Action = "edit"
	DeleteAction  Action = "delete"
	PurgeAction   Action = "purge"
)

// Event is one entry of a link's history. Only Before is stored: After is the next event's Before.
// The creation is not stored at all, so a link that is never edited has no history rows.
type Event struct {
	Version       int64
	At            time.Time
	Actor         string
	Action        Action
	Before, After *Snapshot // Before is nil for the creation
}
