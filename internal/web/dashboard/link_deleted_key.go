package dashboard

import (
	"strings"

	"pith/internal/base/fault"
	"pith/internal/link"
)

// retakeField is the checkbox that confirms reusing the keys of deleted links. Its value lists the
// keys, so a tick does not carry over to other keys.
const retakeField = "retake"

// retaking is the data of the template "retake".
type retaking struct {
	Names  string
	Agreed bool
}

// checkDeletedKeys rejects keys that belonged to deleted links, until the user ticks the checkbox
// that the form then shows. The error appears on the field that has the first such key.
func (c *request) checkDeletedKeys(domain string, id link.ID, key string, aliases []string) error {
	if key == "" && len(aliases) == 0 {
		return nil
	}
	deleted, err := c.Links.DeletedKeys(c.ctx, c.user.Actor, domain, id, append([]string{key}, aliases...))
	if err != nil || len(deleted) == 0 {
		return err
	}
	var names []string
	for _, key := range deleted {
		names = append(names, strings.TrimPrefix(domain+"/"+key, "/"))
	}
	c.retaking = &retaking{Names: strings.Join(names, ", ")}
	if c.retaking.Agreed = c.form.Get(retakeField) == c.retaking.Names; c.retaking.Agreed {
		return nil
	}
	field := "aliases"
	if len(aliases) == 0 || deleted[0] == key {
		field = "key"
	}
	return fault.New(fault.Conflict, field, "%s", c.n("retake.problem", int64(len(deleted)), strings.Join(deleted, ", ")))
}
